//! PLINK's files, from a fit to the projection of other people.

use std::fs::File;

use flate2::Compression;
use flate2::write::GzEncoder;
use pcalab_linalg::random::Random;
use serde_json::Value;

use crate::{Desk, assert_near};

const PEOPLE: usize = 30;
const VARIANTS: usize = 400;

/// A line of a `.bim` file, and the copies of its first allele that each person has.
#[derive(Clone)]
struct Variant {
    chromosome: &'static str,
    id: String,
    alleles: [&'static str; 2],
    calls: Vec<Option<u8>>,
}

impl Variant {
    fn swap(&mut self) {
        self.alleles.reverse();
        self.calls.iter_mut().flatten().for_each(|copies| *copies = 2 - *copies);
    }
}

/// Two populations in turn. The `seed` draws the people.
fn cohort(seed: u64) -> Vec<Variant> {
    let (mut of_variants, mut of_people) = (Random::new(0), Random::new(seed));
    let variant = |number: usize| {
        let frequencies = [(); 2].map(|()| 0.2 + 0.6 * of_variants.uniform());
        let call = |person: usize| {
            let copies = (0..2).filter(|_| of_people.uniform() < frequencies[person % 2]).count();
            (of_people.uniform() > 0.05).then_some(copies as u8)
        };
        let alleles = if number % 10 == 9 { ["A", "T"] } else { ["A", "G"] };
        Variant {
            chromosome: "1",
            id: format!("rs{number}"),
            alleles,
            calls: (0..PEOPLE).map(call).collect(),
        }
    };
    (0..VARIANTS).map(variant).collect()
}

impl Desk {
    fn write_plink(&self, stem: &str, variants: &[Variant]) {
        let code = |call: &Option<u8>| call.map_or(1, |copies| [3, 2, 0][usize::from(copies)]);
        let byte =
            |calls: &[Option<u8>]| calls.iter().rev().fold(0, |byte, call| byte << 2 | code(call));
        let mut bed = vec![0x6c, 0x1b, 1];
        bed.extend(variants.iter().flat_map(|variant| variant.calls.chunks(4).map(byte)));
        std::fs::write(self.0.path().join(format!("{stem}.bed")), bed).unwrap();
        let line = |(place, Variant { chromosome, id, alleles: [first, second], .. }): (
            usize,
            &Variant,
        )| { format!("{chromosome}\t{id}\t0\t{place}\t{first}\t{second}\n") };
        self.write(
            &format!("{stem}.bim"),
            &variants.iter().enumerate().map(line).collect::<String>(),
        );
        let person = |number: usize| format!("f{} 00{number} 0 0 1 -9\r\n", number % 2);
        self.write(&format!("{stem}.fam"), &(0..PEOPLE).map(person).collect::<String>());
    }

    /// One with `reference.bed`, and its model `m.json`.
    fn with_reference() -> Self {
        let desk = Self::new();
        desk.write_plink("reference", &cohort(1));
        desk.run("fit reference.bed -k 2 --model m.json", 0);
        desk
    }

    /// The first scores of these `variants` by that model, and the notes.
    fn project(&self, variants: &[Variant], flags: &str) -> (Vec<f64>, String) {
        self.write_plink("new", variants);
        let result = self.json(format!("transform m.json new.bed {flags}").trim_end(), 0);
        let first = |row: &Value| row[0].as_f64().unwrap();
        (
            result["rows"].as_array().unwrap().iter().map(first).collect(),
            result["notes"].to_string(),
        )
    }
}

fn size(scores: &[f64]) -> f64 {
    (scores.iter().map(|score| score * score).sum::<f64>() / scores.len() as f64).sqrt()
}

#[test]
fn a_fit_is_that_of_the_scaled_autosomes_and_carries_the_ids() {
    let desk = Desk::new();
    let mut variants = cohort(1);
    let scaled = |variant: &Variant, person: usize| {
        let called: Vec<f64> =
            variant.calls.iter().flatten().map(|&copies| copies.into()).collect();
        let p = called.iter().sum::<f64>() / (2 * called.len()) as f64;
        let centred = variant.calls[person].map_or(0.0, |copies| f64::from(copies) - 2.0 * p);
        (centred / (2.0 * p * (1.0 - p)).sqrt()).to_string()
    };
    let row = |person| {
        variants[4..].iter().map(|variant| scaled(variant, person)).collect::<Vec<_>>().join(",")
    };
    desk.write("plain.csv", &(0..PEOPLE).map(row).collect::<Vec<_>>().join("\n"));
    let plain = desk.json("fit plain.csv -k 2 --header no --scores plain-scores.csv", 0);
    let expected: Vec<f64> = serde_json::from_value(plain["explained_variance"].clone()).unwrap();

    for codes in [["23", "24", "26", "23", "25"], ["chrX", "Y", "MT", "chrM", "23"]] {
        variants.iter_mut().zip(codes).for_each(|(variant, code)| variant.chromosome = code);
        desk.write_plink("cohort", &variants);
        let fit = desk.json("fit cohort.bed -k 2 --scores scores.csv", 0);
        assert_near(&fit["explained_variance"], &expected);
        assert!(fit["notes"].to_string().contains("4 variants on X, Y"), "{}", fit["notes"]);
    }
    let scores = desk.read("scores.csv");
    assert!(scores.starts_with("FID,IID,PC1,PC2\nf0,000,"), "{scores}");
    let last_cell =
        |text: &str| text.trim_end().rsplit(',').next().unwrap().parse::<f64>().unwrap();
    assert!((last_cell(&scores) / last_cell(&desk.read("plain-scores.csv")) - 1.0).abs() < 1e-8);

    // In a species with more chromosomes, 23 is an autosome.
    variants
        .iter_mut()
        .zip(["23", "24", "26", "29", "1"])
        .for_each(|(variant, code)| variant.chromosome = code);
    desk.write_plink("cattle", &variants);
    assert_eq!(desk.json("fit cattle.bed", 0)["n_features"], VARIANTS);
    assert_eq!(desk.json("fit cattle.bed --exclude rs5:rs9", 0)["n_features"], VARIANTS - 5);
}

#[test]
fn variants_are_matched_by_id_and_their_alleles_are_mended() {
    let desk = Desk::with_reference();
    let (expected, _) = desk.project(&cohort(2), "");
    let mut variants = cohort(2);
    variants.iter_mut().step_by(3).for_each(Variant::swap);
    variants.insert(0, Variant { alleles: ["A", "C"], ..cohort(3).remove(7) });
    variants.insert(0, Variant { id: "extra".into(), ..cohort(3).remove(8) });
    variants[100..].reverse();
    let (scores, notes) = desk.project(&variants, "");
    assert_near(&scores.into(), &expected);
    assert!(notes.contains("134 with their alleles swapped"), "{notes}");

    // Once some variants are on the other strand, that of an A/T variant cannot be told.
    let mut variants = cohort(2);
    variants.retain(|variant| variant.alleles[1] != "T");
    let (expected, _) = desk.project(&variants, "");
    let mut variants = cohort(2);
    variants[0].alleles = ["T", "C"];
    variants[1].alleles = ["A", "0"];
    let (scores, notes) = desk.project(&variants, "");
    assert_near(&scores.into(), &expected);
    assert!(
        notes.contains("used 360 of the model's 400") && notes.contains("1 on the other strand"),
        "{notes}"
    );

    variants.iter_mut().for_each(|variant| variant.id = ".".into());
    desk.write_plink("other", &variants);
    assert!(desk.run("transform m.json other.bed", 1).1.contains("none of the model's variants"));
}

#[test]
fn absent_variants_do_not_shrink_scores_and_the_shrinkage_can_be_undone() {
    let desk = Desk::with_reference();
    let (all, _) = desk.project(&cohort(2), "");
    let (half, _) = desk.project(&cohort(2)[..VARIANTS / 2], "");
    assert!((size(&half) / size(&all) - 1.0).abs() < 0.15, "filling them would give a half");

    let fit = desk.json("fit reference.bed -k 2", 0);
    let factor = fit["shrinkage"][0].as_f64().unwrap();
    assert!(desk.run("fit reference.bed -k 2", 0).0.contains(&format!(" {factor:.2} ")));
    let (unshrunk, _) = desk.project(&cohort(2), "--unshrink");
    assert!(factor < 0.9 && (size(&unshrunk) * factor / size(&all) - 1.0).abs() < 1e-12);
}

#[test]
fn the_other_commands_take_genotypes() {
    let desk = Desk::with_reference();
    desk.write("groups.txt", &"north\nsouth\n".repeat(PEOPLE / 2));
    desk.run("fit reference.bed --color FID --report r.html", 0);
    assert!(desk.run("fit reference.bed --outliers o.csv", 1).1.contains("genotypes"));
    assert_eq!(desk.json("fit reference.bed --choose parallel", 0)["rank"], 1);
    desk.run("choose reference.bed", 0);
    desk.run("compare reference.bed -k 2 --backends auto,svd", 0);
    desk.run("evaluate reference.bed --labels-from groups.txt --target x1", 0);
}

#[test]
fn files_that_do_not_belong_together_are_refused() {
    let desk = Desk::with_reference();
    let refusal = |flags: &str| desk.run(format!("fit reference.bed {flags}").trim_end(), 1).1;
    assert!(refusal("--transpose").contains("cannot be transposed"));
    assert!(refusal("--backend robust").contains("classical for genotypes"));
    let (fam, bim) = (desk.read("reference.fam"), desk.read("reference.bim"));
    desk.write("reference.fam", fam.split_once('\n').unwrap().1);
    assert!(refusal("").contains("more people than the 29"));
    desk.write("reference.fam", &fam);
    desk.write("reference.bim", bim.split_once('\n').unwrap().1);
    assert!(refusal("").contains("399 variants"));
    desk.write("reference.bim", &bim.replace("rs2\t0\t2", "rs2"));
    assert!(refusal("").contains("line 3 of reference.bim has 4 fields"));
    std::fs::remove_file(desk.0.path().join("reference.bim")).unwrap();
    assert!(refusal("").contains("cannot read reference.bim"));
}

#[test]
fn the_other_commands_take_genotypes_with_missing_calls() {
    let desk = Desk::with_reference();
    for command in ["compare", "advise"] {
        let (printed, _) = desk.run(&format!("{command} reference.bed -k 2"), 0);
        assert!(printed.contains("cannot take genotypes"), "{printed}");
    }
    // A label that holds numbers is no component.
    desk.run("fit reference.bed -k 2 --labels SEX --scores scores.csv", 0);
    desk.run("grade reference.bed --scores scores.csv", 0);
}

#[test]
fn all_three_files_may_be_gzipped() {
    let desk = Desk::with_reference();
    for ending in ["bed", "bim", "fam"] {
        let path = |name: String| desk.0.path().join(name);
        let packed = File::create(path(format!("packed.{ending}.gz"))).unwrap();
        let mut plain = File::open(path(format!("reference.{ending}"))).unwrap();
        std::io::copy(&mut plain, &mut GzEncoder::new(packed, Compression::fast())).unwrap();
    }
    let [found, expected] = ["packed.bed.gz", "reference.bed"]
        .map(|name| desk.run(&format!("transform m.json {name}"), 0).0);
    assert_eq!(found, expected);
}

#[test]
fn a_text_that_counts_the_other_allele_is_not_projected() {
    let desk = Desk::with_reference();
    let variants: String =
        (0..VARIANTS).map(|j| format!("1\trs{j}\t0\t{j}\tG\tA\t0\t2\n")).collect();
    desk.write("new.traw", &format!("CHR\tSNP\t(C)M\tPOS\tCOUNTED\tALT\tp\tq\n{variants}"));
    let refusal = desk.run("transform m.json new.traw --transpose", 1).1;
    assert!(refusal.contains("so that its alleles can be matched"), "{refusal}");
}
