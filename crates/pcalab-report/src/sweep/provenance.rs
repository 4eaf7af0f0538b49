//! The part of a sweep's page that says how its results were measured.

use std::collections::BTreeMap;

use maud::{Markup, html};
use pcalab_eval::sweep::Manifest;

/// The digits of a checksum that are shown.
const SHOWN_DIGITS: usize = 12;

/// Each different processor that the `manifest` records.
pub fn processors(manifest: &Manifest) -> Vec<String> {
    let mut names: Vec<String> = manifest.runs().iter().map(|run| run.cpu.clone()).collect();
    names.sort();
    names.dedup();
    names
}

pub fn provenance(manifest: &Manifest) -> Markup {
    html! {
        h2 { "How this was measured" }
        @for (run, number) in manifest.runs().iter().zip(1..) {
            @if !manifest.parts.is_empty() { h3 { "Run " (number) } }
            (of_run(run))
        }
        pre { (manifest.spec) }
    }
}

fn of_run(run: &Manifest) -> Markup {
    html! {
        dl {
            @if let Some(shard) = run.shard { dt { "trials" } dd { "shard " (shard) } }
            dt { "program" } dd { "pcalab " (run.pcalab_version) ", commit " (run.commit) }
            dt { "compiler" } dd { (run.compiler) ", " (run.profile) " build for " (run.target) }
            dt { "libraries" } dd { (versions(&run.libraries)) }
            dt { "machine" } dd { (run.machine()) }
            @for (name, solver) in &run.solvers {
                dt { "solver " (name) }
                dd {
                    code { (solver.command.join(" ")) }
                    @for (file, checksum) in &solver.sources {
                        "; SHA-256 of " (file) " " (checksum.chars().take(SHOWN_DIGITS).collect::<String>()) "…"
                    }
                    @if !solver.versions.is_empty() { "; " (versions(&solver.versions)) }
                }
            }
        }
    }
}

fn versions(of: &BTreeMap<String, String>) -> String {
    let each: Vec<String> = of.iter().map(|(name, version)| format!("{name} {version}")).collect();
    each.join(", ")
}
