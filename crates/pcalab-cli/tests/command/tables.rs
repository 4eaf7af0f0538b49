//! Tables in other layouts, from the file to the model and on to new samples.

use serde_json::json;

use super::{Desk, assert_near};

const VARIANCES: [f64; 2] = [72.0 / 7.0, 32.0 / 7.0];

const COUNTS: &str = "gene,length,p,q,r,s,t,u,v,w\ngroup,,x,y,x,y,x,y,x,y\n\
    a,900,13,7,13,7,13,7,13,7\nb,150,22,22,18,18,22,22,18,18\nc,420,31,29,29,31,31,29,29,31\n\
    __no_feature,,5000,100,900,70,3,8000,20,600\n";

#[test]
fn the_groups_of_a_transposed_table_reach_the_scores_and_the_report() {
    let desk = Desk::new();
    desk.write("counts.csv", COUNTS);
    let fit = "fit counts.csv --transpose --labels length -k 2";
    let fitted =
        desk.json(&format!("{fit} --scores s.csv --model m --report r.html --color group"), 0);
    assert_near(&fitted["explained_variance"], &VARIANCES);
    assert_eq!(fitted["feature_names"], json!(["a", "b", "c"]));
    assert!(desk.read("s.csv").starts_with("sample,group,PC1,PC2\np,x,"));

    desk.write("new.csv", "gene,new\nc,30\nb,22\na,11\n");
    assert_near(&desk.json("transform m new.csv --transpose", 0)["rows"][0], &[1.0, 2.0]);
}

#[test]
fn an_unclear_table_names_the_flags_that_settle_it() {
    let desk = Desk::new();
    desk.write("coded.csv", &format!("{}x,-99.99,20,30\ny,-99.99,20,30\n", super::TABLE));
    let message = desk.run("fit coded.csv", 1).1;
    assert!(
        message.contains("-99.99 if it does") && message.contains("--no-default-na"),
        "{message}"
    );
    let fitted = desk.json("fit coded.csv -k 2 --na -99.99 --missing drop", 0);
    assert_near(&fitted["explained_variance"], &VARIANCES);
    assert_eq!(desk.json("fit coded.csv --no-default-na", 0)["n_samples"], 10);
}
