//! Choosing k, whitening, gaps, evaluation and the report.

use super::*;

/// `two.csv`: 300 rows of two groups that differ along `a` to `c`, with a second trait in `d` to `f`.
fn desk() -> Desk {
    let (desk, wave) = (Desk::new(), |i: usize, j: usize| ((i * i * (j + 3) + j) as f64).sin());
    let row = |i: usize| {
        let cell = |j: usize| if j < 3 { 3.0 * (i % 2) as f64 } else { 1.5 * wave(i, 9) } + 0.1 * wave(i, j);
        format!("{},{}\n", (0..6).map(|j| cell(j).to_string()).collect::<Vec<_>>().join(","), i % 2)
    };
    desk.write(
        "two.csv",
        &format!("a,b,c,d,e,<script>,group\n{}", (0..300).map(row).collect::<String>()),
    );
    desk
}

#[test]
fn rules_choose_k_alone_and_side_by_side() {
    let desk = desk();
    let fit = desk.json("fit two.csv --exclude group --choose cv --varimax", 0);
    assert_eq!(
        (&fit["rule"], fit["rotated_loadings"].as_array().unwrap().len()),
        (&"cv".into(), 2)
    );
    let picks = desk.json("choose two.csv --exclude group --out scree.svg", 0)["picks"].take();
    assert!(picks.as_array().unwrap().iter().filter(|pick| pick["k"] == 2).count() == 8, "{picks}");
    assert!(desk.read("scree.svg").contains("k = 2"));
    assert!(desk.run("fit two.csv --choose mle", 2).1.contains("minka"));
}

#[test]
fn rotated_scores_have_their_own_names_and_turn_back() {
    let desk = Desk::new();
    for (flags, header) in [("--zca --ridge 0.1", "who,a,b,c"), ("--varimax", "who,RC1,RC2,RC3")] {
        desk.run(&format!("fit data.csv {flags} --model m --scores s.csv"), 0);
        assert!(desk.read("s.csv").starts_with(header));
        assert_near(&desk.json("reconstruct m s.csv", 0)["rows"][1], &[7.0, 22.0, 29.0]);
    }
}

#[test]
fn ppca_fills_gaps_in_training_and_in_new_rows() {
    let desk = desk();
    let text = desk.read("two.csv");
    let gappy: String = text
        .lines()
        .enumerate()
        .map(|(i, line)| {
            if i % 5 == 2 {
                format!("NA,{}\n", line.split_once(',').unwrap().1)
            } else {
                format!("{line}\n")
            }
        })
        .collect();
    desk.write("gaps.csv", &gappy);
    let fit = desk
        .json("fit gaps.csv -k 2 --missing ppca --model m --imputed filled.csv --scores s.csv", 0);
    assert_eq!((&fit["backend"], &fit["residuals"][1]), (&"ppca".into(), &Value::Null));
    let second: f64 =
        desk.read("filled.csv").lines().nth(2).unwrap().split(',').next().unwrap().parse().unwrap();
    assert!((second - 3.0).abs() < 0.2);
    assert_eq!(desk.run("transform m gaps.csv", 0).0, desk.read("s.csv"));
    desk.run("compare gaps.csv --missing ppca -k 2 --backends svd", 0);
    desk.run("advise gaps.csv --missing ppca -k 2", 0);
    for how in ["mean", "ppca -k 3"] {
        assert_eq!(
            desk.json(&format!("evaluate gaps.csv --target group --missing {how}"), 0)["recommended"]
                ["mean"],
            1.0
        );
    }
}

#[test]
fn a_numeric_target_is_not_among_the_features() {
    let desk = desk();
    let found = desk.json("evaluate two.csv --target 7", 0);
    assert_eq!((&found["results"][0]["k"], &found["recommended"]["k"]), (&6.into(), &1.into()));
    assert_eq!(desk.json("evaluate two.csv --clusters 4", 0)["measure"], "silhouette");
    assert!(desk.run("evaluate two.csv --target group --na 1", 1).1.contains("row 2 is missing"));
    desk.write("gap.csv", &desk.read("two.csv").replacen(",1\n", ",NA\n", 3));
    assert!(
        desk.run("evaluate gap.csv --target group --missing drop", 0).1.contains("left out 3 rows")
    );
    assert!(desk.run("evaluate two.csv --target a", 1).1.contains("ranges"));
    assert!(desk.run("evaluate two.csv --target g", 1).1.contains("no column `g`"));
}

#[test]
fn the_report_is_one_inert_page_and_its_limits_serve_new_rows() {
    let desk = desk();
    desk.run("fit two.csv -k 2 --report r.html --color group --model m", 0);
    let page = desk.read("r.html");
    assert!(
        page.matches("<svg").count() == 5
            && page.contains("coloured by group")
            && page.contains("&lt;script&gt;")
    );
    assert!(!page.contains("<script") && !page.contains("src=") && !page.contains("href="));
    desk.write("new.csv", "a,b,c,d,e,<script>\n3,3,3,1,1,1\n3,0,3,1,1,1\n30,30,30,1,1,1\n");
    desk.run("transform m new.csv --outliers o.csv", 0);
    let flags: Vec<bool> = desk
        .read("o.csv")
        .lines()
        .skip(1)
        .map(|line| line.rsplit(',').next().unwrap().starts_with('1'))
        .collect();
    assert_eq!(flags, [false, true, true]);
    for flags in [
        "-k 1",
        "-k 7 --zca",
        "--backend kernel",
        "--backend robust-rows -k 2",
        "--backend incremental",
    ] {
        desk.run(&format!("fit two.csv --report r.html {flags}"), 0);
    }
}

#[test]
fn rules_see_through_gaps_however_those_are_filled() {
    let desk = Desk::new();
    let wave = |i: usize, j: usize| ((i * i * (j + 3) + j) as f64).sin();
    let cell = |i: usize, j: usize| {
        let signal = wave(i, 30) * wave(j, 31) + wave(i, 32) * wave(j, 33);
        if wave(i, 40 + j) > 0.8 { "NA".into() } else { (signal + 0.05 * wave(i, j)).to_string() }
    };
    let row = |i: usize| Vec::from_iter((0..20).map(|j| cell(i, j))).join(",") + "\n";
    desk.write("gaps.csv", &(1..300).map(row).collect::<String>());
    for how in ["mean", "ppca"] {
        let picks = desk.json(&format!("choose gaps.csv --missing {how}"), 0)["picks"].take();
        let minka = picks.as_array().unwrap().iter().find(|pick| pick["rule"] == "minka");
        assert_eq!(minka.unwrap()["k"], 2, "{picks}");
        let line =
            format!("fit gaps.csv --missing {how} --choose minka --model m.json --scores s.csv");
        desk.run(&format!("{line} --report r.html"), 0);
        assert!(desk.read("s.csv").starts_with("PC1,PC2\n"));
        assert_eq!(desk.run("transform m.json gaps.csv", 0).0, desk.read("s.csv"));
    }
}

#[test]
fn wide_training_rows_are_not_flagged_for_being_fitted() {
    let desk = Desk::new();
    let mut random = pcalab_linalg::random::Random::new(1);
    let mut row =
        |_| Vec::from_iter((0..30_000).map(|_| format!("{:.1}", random.sample()))).join(",") + "\n";
    desk.write("wide.csv", &(0..200).map(&mut row).collect::<String>());
    desk.run("fit wide.csv -k 10 --model m.json --outliers fit.csv", 0);
    desk.run("transform m.json wide.csv --out s.csv --outliers transform.csv", 0);
    for name in ["fit.csv", "transform.csv"] {
        // About 4 are expected, and 14 would be five standard deviations more.
        let flagged = desk
            .read(name)
            .lines()
            .filter(|line| line.ends_with(",1") || line.ends_with(",1.0"))
            .count();
        assert!(flagged < 14, "{name}: {flagged}");
    }
}

#[test]
fn limits_keep_their_level_when_means_fill_the_gaps() {
    let desk = Desk::new();
    let mut random = pcalab_linalg::random::Random::new(2);
    let loadings = random.matrix(3, 24) * 2.0;
    for name in ["train.csv", "new.csv"] {
        let rows = random.matrix(3000, 3) * &loadings + random.matrix(3000, 24) * 0.5;
        let mut cell =
            |value: &f64| if random.uniform() < 0.3 { "NA".into() } else { value.to_string() };
        let lines =
            rows.row_iter().map(|row| Vec::from_iter(row.iter().map(&mut cell)).join(",") + "\n");
        desk.write(name, &lines.collect::<String>());
    }
    for memory in ["1GB", "1MB"] {
        desk.run(&format!("fit train.csv -k 3 --missing mean --model m.json --memory {memory}"), 0);
        desk.run("transform m.json new.csv --out s.csv --outliers f.csv", 0);
        // Each of two limits may flag from 0.4% to 1.8%.
        let flagged = desk
            .read("f.csv")
            .lines()
            .filter(|line| line.ends_with(",1") || line.ends_with(",1.0"))
            .count();
        assert!((24..=108).contains(&flagged), "{memory}: {flagged}");
    }
}
