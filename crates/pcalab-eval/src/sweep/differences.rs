//! What differs between the manifests of two runs of a sweep.

use std::collections::BTreeMap;

use pcalab::text;

use super::Manifest;

impl Manifest {
    /// Why rows measured under `earlier` cannot be carried on under this one, if they cannot.
    pub(super) fn conflict(&self, earlier: &Self) -> Option<String> {
        if let Some(name) = self.changed_input(earlier) {
            return Some(format!("{name} has changed since"));
        }
        for (solver, now, then) in in_both(&self.solvers, &earlier.solvers) {
            let is_new =
                |(library, version, _): &(&String, &String, _)| !then.has_version(library, version);
            if let Some((library, now, then)) = in_both(&now.versions, &then.versions).find(is_new)
            {
                return change(&format!("the {library} of the solver `{solver}`"), now, then);
            }
        }
        if self.shard.is_some() && self.shard != earlier.shard {
            let share =
                earlier.shard.map_or("the whole sweep".into(), |own| format!("shard {own}"));
            return Some(format!("they are of {share}"));
        }
        earlier.runs().iter().find_map(|run| {
            if self.program != run.program || self.commit != run.commit {
                Some("they are from another build of the program".into())
            } else if self.cpu != run.cpu || self.threads != run.threads {
                Some(format!("they were measured on {} with threads = {}", run.cpu, run.threads))
            } else {
                None
            }
        })
    }

    /// A data file or an outside solver that both have, but not alike.
    pub(super) fn changed_input(&self, other: &Self) -> Option<String> {
        let file = in_both(&self.files, &other.files).find(|(_, own, other)| own != other);
        let solver = in_both(&self.solvers, &other.solvers)
            .find(|(_, own, other)| !own.is_same_solver(other));
        let solver = solver.map(|(name, ..)| format!("the solver `{name}`"));
        file.map(|(name, ..)| name.clone()).or(solver)
    }

    /// Each way in which its program, machine or solvers are not those of an `earlier` run.
    pub fn differences(&self, earlier: &Self) -> Vec<String> {
        let mut found = Vec::new();
        for run in earlier.runs() {
            let changes = [self.of_build(run), self.of_machine(run), self.of_solvers(run)];
            for change in changes.concat() {
                if !found.contains(&change) {
                    found.push(change);
                }
            }
        }
        found
    }

    fn of_build(&self, earlier: &Self) -> Vec<String> {
        let own = [
            ("pcalab", &self.pcalab_version, &earlier.pcalab_version),
            ("the commit", &self.commit, &earlier.commit),
            ("the compiler", &self.compiler, &earlier.compiler),
            ("the target", &self.target, &earlier.target),
            ("the profile", &self.profile, &earlier.profile),
        ];
        let libraries = in_both(&self.libraries, &earlier.libraries);
        let all = own.into_iter().chain(libraries.map(|(name, now, then)| (&**name, now, then)));
        let mut found: Vec<String> =
            all.filter_map(|(name, now, then)| change(name, now, then)).collect();
        if found.is_empty() && self.program != earlier.program {
            found.push("the program is another build, of the same commit".into());
        }
        found
    }

    fn of_machine(&self, earlier: &Self) -> Vec<String> {
        Vec::from_iter(change("the machine", &self.machine(), &earlier.machine()))
    }

    fn of_solvers(&self, earlier: &Self) -> Vec<String> {
        let mut found = Vec::new();
        for (solver, now, then) in in_both(&self.solvers, &earlier.solvers) {
            let of = |part: &str| format!("{part} of the solver `{solver}`");
            found.extend(change(
                &of("the command"),
                &now.command.join(" "),
                &then.command.join(" "),
            ));
            if now.sources != then.sources {
                found.push(format!("{} has changed", of("the source")));
            }
            if now.settings != then.settings {
                found.push(format!("{} have changed", of("the settings")));
            }
            for (library, now, then) in in_both(&now.versions, &then.versions) {
                found.extend(change(&of(&format!("the {library}")), now, then));
            }
        }
        found
    }

    /// Its processor and its threads, in words.
    pub fn machine(&self) -> String {
        format!("{}, {}", self.cpu, text::count(self.threads, "thread"))
    }
}

fn change(name: &str, now: &str, then: &str) -> Option<String> {
    (now != then).then(|| format!("{name} was {then}, and is now {now}"))
}

/// Each key that is in both maps, with its value in each.
fn in_both<'a, T>(
    first: &'a BTreeMap<String, T>,
    second: &'a BTreeMap<String, T>,
) -> impl Iterator<Item = (&'a String, &'a T, &'a T)> {
    first.iter().filter_map(|(key, value)| Some((key, value, second.get(key)?)))
}
