//! Diagnoses and their remedies.

use super::*;

/// From prince 0.23's `FAMD`, on the 333 whole rows of penguins.
const PRINCE: [f64; 3] = [4.201003284030252, 1.9977897024181093, 1.4080975629588126];

fn kinds(fit: &Value) -> Vec<&str> {
    fit["diagnoses"]
        .as_array()
        .unwrap()
        .iter()
        .map(|found| found["kind"].as_str().unwrap())
        .collect()
}

fn with_sample(name: &str) -> Desk {
    let desk = Desk::new();
    let path = format!("{}/../pcalab-data/samples/{name}.csv", env!("CARGO_MANIFEST_DIR"));
    desk.write("data.csv", &std::fs::read_to_string(path).unwrap());
    desk
}

#[test]
fn a_diagnosis_is_in_the_summary_the_json_and_the_report_until_it_is_heeded() {
    let desk = with_sample("wine");
    assert!(kinds(&desk.json("fit data.csv", 0)).contains(&"one-column"));
    let summary = desk.run("fit data.csv --report r.html", 0).0;
    assert!(
        summary.contains("one-column: `proline`")
            && desk.read("r.html").contains("<code>--standardize</code>")
    );
    assert!(!kinds(&desk.json("fit data.csv --standardize", 0)).contains(&"one-column"));
    assert!(
        kinds(&desk.json("fit data.csv -k 1 --target cultivar", 0)).contains(&"blind-to-target")
    );
}

#[test]
fn mixed_data_has_the_eigenvalues_of_the_prince_package() {
    let desk = with_sample("penguins");
    let line = "fit data.csv --categorical species,island,sex --missing drop -k 3 --model m --scores s.csv";
    assert_near(&desk.json(line, 0)["explained_variance"], &PRINCE);
    assert_eq!(desk.run("transform m data.csv", 0).0, desk.read("s.csv"));
    desk.write("new.csv", &desk.read("data.csv").replace("Gentoo", "Emperor"));
    assert!(
        desk.run("transform m new.csv", 1)
            .1
            .contains("`Emperor`, but must be one of the model's categories")
    );
    for how in ["mean", "ppca"] {
        desk.run(&format!("fit data.csv --categorical sex,island --missing {how} -k 2 --model m --scores s.csv"), 0);
        assert_eq!(desk.run("transform m data.csv", 0).0, desk.read("s.csv"));
    }
    assert_eq!(
        desk.json("fit data.csv --categorical island --color island --report r.html", 0)["n_features"],
        7
    );
    assert!(desk.read("r.html").contains("coloured by island"));
    assert_eq!(
        desk.json("fit data.csv --backend robust-rows --level 0.9", 0)["outliers"]["level"],
        0.9
    );
    let compared = desk.json(
        "compare data.csv --categorical species,island,sex --missing drop -k 3 --backends svd",
        0,
    );
    assert_near(&(0..3).map(|j| compared["components"][j]["variance"].clone()).collect(), &PRINCE);
    assert!(desk.json("evaluate data.csv --categorical island --target species", 0)["recommended"]["mean"].as_f64() > Some(0.95));
}

#[test]
fn a_table_of_words_gets_multiple_correspondence_analysis() {
    let desk = Desk::new();
    // The first two columns agree and the third is unrelated, so the eigenvalues are 2, 1 and 0.
    for separator in [",", ";", "\t"] {
        desk.write("words.csv", &"a,b,c\nx,u,p\nx,u,q\ny,v,p\ny,v,q\n".replace(',', separator));
        let fit = desk.json("fit words.csv --categorical a:c -k 2", 0);
        assert_near(&fit["explained_variance"], &[2.0, 1.0]);
        assert_eq!(fit["feature_names"][5], "c=q");
    }
    desk.write("bare.csv", "x,u,p\nx,u,q\ny,v,p\ny,v,q\n");
    assert_eq!(desk.json("fit bare.csv --categorical 1:3", 0)["n_samples"], 4);
    desk.write("codes.csv", "a,b,c\n1,7,0\n1.0,7,1\n2,3,0\n2,3,1\n");
    assert_near(
        &desk.json("fit codes.csv --categorical 1:3 -k 2", 0)["explained_variance"],
        &[2.0, 1.0],
    );
}
