//! `pcalab advise` and `pcalab calibrate`.

use super::*;

fn candidate<'a>(advice: &'a Value, name: &str) -> &'a Value {
    advice["candidates"].as_array().unwrap().iter().find(|each| each["backend"] == name).unwrap()
}

fn for_shape(line: &str) -> Value {
    Desk::new().json(&format!("advise --threads 2 --memory 16GB {line}"), 0)
}

#[test]
fn the_advice_follows_the_shape() {
    let cases = [
        ("--rows 1e6 --cols 50 -k 5", "covariance", "memory"),
        ("--rows 300 --cols 200_000 -k 5", "covariance", "memory"),
        ("--rows 30000 --cols 20000 -k 10", "krylov", "memory"),
        ("--rows 1e6 --cols 1e5 -k 50 --density 0.001", "krylov", "memory"),
        ("--rows 1e8 --cols 100 -k 5", "covariance", "stream"),
        ("--rows 1e6 --cols 1e6 -k 5", "krylov", "stream"),
        ("--rows 1e12 --cols 100 -k 5", "covariance", "dask"),
    ];
    for (line, backend, placement) in cases {
        let advice = for_shape(line);
        assert_eq!([&advice["recommended"], &advice["placement"]], [backend, placement], "{line}");
        assert_eq!(advice["candidates"][0]["backend"], backend);
        for each in advice["candidates"].as_array().unwrap() {
            let [low, likely, high] =
                [&each["seconds_range"][0], &each["seconds"], &each["seconds_range"][1]]
                    .map(|value| value.as_f64().unwrap());
            assert!(
                0.0 < low && low < likely && likely < high && each["peak_bytes"].as_u64() > Some(0),
                "{line}: {each}"
            );
            assert_eq!(each["status"] == "ok", each["reason"].is_null());
        }
    }
}

#[test]
fn it_says_what_is_ruled_out_and_what_would_change_the_answer() {
    let advice = for_shape("--rows 1e6 --cols 1e5 -k 50 --density 0.001");
    for (name, cause) in
        [("covariance", "memory limit"), ("randomized", "PC50"), ("nalgebra", "sparse")]
    {
        assert!(candidate(&advice, name)["reason"].as_str().unwrap().contains(cause), "{name}");
    }
    let square = for_shape("--rows 10000 --cols 2000 -k 20").to_string();
    assert!(square.contains("`krylov` wins unless the spectrum is flat past component 20"));
    assert!(square.contains("For kernel PCA use `kernel`,"));
    let tall = for_shape("--rows 1e6 --cols 20 -k 20").to_string();
    assert!(
        tall.contains("of the variance of PC1 or less") && tall.contains("use `kernel-nystrom`")
    );
    assert!(for_shape("--rows 1e9 --cols 1e9 -k 1000000")["recommended"].is_null());
}

#[test]
fn every_reading_of_a_stream_is_counted() {
    let advice = for_shape("--rows 2e6 --cols 5000 -k 20");
    assert_eq!([&advice["recommended"], &advice["placement"]], ["covariance", "stream"]);
    assert_eq!(candidate(&advice, "covariance")["passes"], 2.0);
    for name in ["covariance", "krylov", "randomized", "incremental"] {
        let [seconds, passes] =
            ["seconds", "passes"].map(|key| candidate(&advice, name)[key].as_f64().unwrap());
        // Each pass reads 80 GB at 1 GB/s, and the passes are rounded.
        assert!(seconds > 80.0 * (passes - 0.5), "{name}");
    }
}

#[test]
fn the_memory_includes_any_data_that_is_held() {
    let shape = "advise --rows 1.3e6 --cols 28000 --density 0.07 --threads 2";
    let data = 12.0 * 1.3e6 * 28e3 * 0.07 + 8.0 * (1.3e6 + 28e3);
    for memory in ["64GB", "256GB"] {
        let line = format!("{shape} --memory {memory}");
        let advice = Desk::new().json(&line, 0);
        let [total, beyond] = ["total_bytes", "peak_bytes"]
            .map(|key| candidate(&advice, "krylov")[key].as_f64().unwrap());
        assert_near(&[total - beyond, advice["data_bytes"].as_f64().unwrap()].into(), &[data; 2]);
        let table = Desk::new().run(&line, 0).0;
        let shown = pcalab::text::bytes(total as u64);
        assert!(table.lines().any(|row| row.starts_with("krylov") && row.contains(&shown)));
    }
    // The data would leave no room beside it, so it is streamed.
    let tight = Desk::new().json(&format!("{shape} --memory 30.6GB"), 0);
    assert_eq!(tight["placement"], "stream");
    assert!(candidate(&tight, "krylov")["total_bytes"].as_f64() < Some(data / 2.0));
    let streamed = for_shape("--rows 1e8 --cols 100 -k 5");
    assert!(candidate(&streamed, "covariance")["total_bytes"].as_f64() < Some(1e8));
}

#[test]
fn a_pilot_sees_what_the_shape_cannot() {
    let desk = Desk::new();
    let rows = (0..64).map(|i| {
        let [a, b] = [i % 2, i / 2 % 2].map(|bit| f64::from(2 * bit - 1));
        format!("{},{}\n", 1e5 + a + 1e-9 * b, a - 1e-9 * b)
    });
    desk.write("thin.csv", &rows.collect::<String>());
    assert_eq!(desk.json("advise --rows 64 --cols 2", 0)["recommended"], "covariance");
    let advice = desk.json("advise thin.csv", 0);
    assert_eq!(
        [&advice["recommended"], &candidate(&advice, "covariance")["status"]],
        ["svd", "inaccurate"]
    );
    assert!((advice["variance_range"].as_f64().unwrap().log10() - 18.0).abs() < 0.1);
    desk.write("twice.csv", "1.5,1.5\n2.5,2.5\n4.5,4.5\n");
    assert!(desk.run("advise twice.csv", 0).0.contains("the rank is under 2"));
    assert!(desk.run("advise thin.csv", 0).0.contains("standard deviations from zero"));
}

#[test]
fn bad_questions_are_refused() {
    let cases = [
        ("advise", 2, "FILE"),
        ("advise --rows 10", 2, "--cols"),
        ("advise data.csv --rows 10 --cols 2", 2, "cannot be used with"),
        ("advise --rows 10 --cols 2 --transpose", 2, "cannot be used with"),
        ("advise --rows 1.5 --cols 2", 2, "whole number"),
        ("advise --rows 1 --cols 2", 1, "at least 2 rows"),
        ("advise --rows 1e30 --cols 2", 1, "at most"),
        ("advise --rows 10 --cols 2 -k 3", 1, "from 1 to 2"),
        ("advise --rows 10 --cols 2 --density 5", 1, "such as 0.01"),
        ("advise --rows 10 --cols 2 --for matlab", 2, "one of sklearn, scanpy, r, plink"),
        ("advise --rows 10 --cols 2 --for r --no-center", 1, "uncentred"),
    ];
    for (line, status, message) in cases {
        assert!(Desk::new().run(line, status).1.contains(message), "{line}");
    }
}

#[test]
fn a_calibration_is_stored_and_used_until_it_is_damaged() {
    let (desk, line) = (Desk::new(), "advise --rows 1e5 --cols 300 --memory 8GB");
    let before = desk.run(line, 0);
    assert!(before.0.contains("built-in rates") && before.1.is_empty());
    let rates = &desk.json("calibrate", 0)["rates"];
    let mut stored: Value = serde_json::from_str(&desk.read("cache/calibration.json")).unwrap();
    assert_eq!(stored["rates"], *rates);
    let measured = desk.run(line, 0);
    assert!(measured.0.contains("measured rates") && measured.1.is_empty());

    stored["rates"]["memory"] = 0.into();
    desk.write("cache/calibration.json", &stored.to_string());
    let (after, notice) = desk.run(line, 0);
    assert!(after == before.0 && notice.contains("is damaged"));
    assert!(desk.run("fit data.csv", 0).1.contains("pcalab calibrate"));
}

fn outlooks(advice: &Value) -> Vec<&str> {
    let defaults = advice["tool"]["defaults"].as_array().unwrap();
    defaults.iter().map(|each| each["outlook"].as_str().unwrap()).collect()
}

#[test]
fn scikit_learns_default_is_read_from_the_shape() {
    let cases = [
        ("--rows 10000 --cols 1000 -k 10", "forms XᵀX"),
        ("--rows 9999 --cols 1000 -k 10", "7 randomized iterations on 20 vectors"),
        ("--rows 9999 --cols 1000 -k 100", "4 randomized iterations on 110 vectors"),
        ("--rows 9999 --cols 1000 -k 800", "full SVD"),
        ("--rows 500 --cols 500 -k 10", "full SVD"),
        ("--rows 10000 --cols 1000 -k 10 --density 0.1", "ARPACK"),
    ];
    for (shape, method) in cases {
        let tool = &for_shape(&format!("{shape} --for sklearn"))["tool"];
        assert!(tool["defaults"][0]["reason"].as_str().unwrap().contains(method), "{shape}");
        // The shape cannot vouch for a method that some data defeats.
        let reason = tool["reason"].as_str().unwrap();
        assert!(reason.contains("full SVD") || reason.contains("ARPACK"), "{shape}: {reason}");
        assert_eq!(tool["outlook"], "right");
    }
    assert!(for_shape("--rows 100 --cols 10")["tool"].is_null());
}

#[test]
fn a_default_is_kept_near_the_origin_and_replaced_far_from_it() {
    let desk = Desk::new();
    for (name, mean) in [("near.csv", 0), ("far.csv", 100_000_000)] {
        let rows = (0..64).map(|i| format!("{}.5,{}.5\n", mean + 3 * (i % 2), mean + i / 2 % 2));
        desk.write(name, &rows.collect::<String>());
    }
    let near = desk.json("advise near.csv --for sklearn", 0);
    assert!(near["tool"]["call"].as_str().unwrap().ends_with("pca = PCA(2).fit(X)"));
    assert_eq!(outlooks(&near), ["right"]);
    assert_eq!(outlooks(&desk.json("advise far.csv --for sklearn", 0)), ["off"]);
    let printed = desk.run("advise far.csv --for sklearn", 0).0;
    assert!(printed.contains("    pca = PCA(2, svd_solver=\"full\").fit(X)\n"), "{printed}");
    assert!(printed.contains("standard deviations from zero"));
    // ARPACK cannot find every component.
    assert_eq!(outlooks(&desk.json("advise near.csv --for scanpy", 0)), ["fails"]);
}

#[test]
fn each_tool_gets_a_call_that_fits_the_size() {
    let cases = [
        ("--rows 900 --cols 300 -k 5 --for r", "prcomp(X, rank. = 5)"),
        ("--rows 900 --cols 300 -k 5 --standardize --for r", "rank. = 5, scale. = TRUE)"),
        ("--rows 1e6 --cols 3e4 -k 5 --density 0.001 --for r", "prcomp_irlba(X, n = 5, tol = 1e-"),
        ("--rows 1e5 --cols 2000 -k 50 --density 0.05 --dtype f32 --for scanpy", "n_comps=50)"),
        ("--rows 2000 --cols 1e5 -k 10 --for plink", "plink2 --bfile DATA --pca 10 meanimpute"),
        ("--rows 2e5 --cols 1e5 -k 10 --for plink", " approx"),
    ];
    for (line, call) in cases {
        let advice = for_shape(line);
        assert!(advice["tool"]["call"].as_str().unwrap().contains(call), "{line}: {advice}");
    }
    assert_eq!(outlooks(&for_shape(cases[0].0)), ["right", "slightly-off"]);
    assert!(for_shape("--rows 2e9 --cols 100 --for r")["tool"]["call"].is_null());
}
