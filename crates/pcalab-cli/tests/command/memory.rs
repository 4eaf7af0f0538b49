//! Limits on memory that the system sets.

use super::*;

/// The shell's words for a `ulimit` of so many `megabytes`, beside what faer reserves for two threads.
fn ulimit(flag: &str, megabytes: u64) -> String {
    let cache = std::fs::read_to_string("/sys/devices/system/cpu/cpu0/cache/index3/size");
    let kibibytes: u64 = cache.map_or(0, |size| size.trim().trim_end_matches('K').parse().unwrap());
    format!("ulimit {flag} {}", 1000 * megabytes + 4 * kibibytes)
}

#[test]
fn under_a_ulimit_a_file_is_streamed_or_clearly_refused() {
    let desk = Desk::new();
    // These 20 million cells take 160 MB, which is more than either limit.
    let zeros = ",0".repeat(98);
    let rows = ["3,1", "-3,1", "3,-1", "-3,-1"].map(|start| format!("{start}{zeros}\n")).concat();
    let count = 200_000;
    desk.write("large.csv", &rows.repeat(count / 4));
    let unit = count as f64 / (count - 1) as f64;
    for limit in [ulimit("-v", 150), ulimit("-d", 150)] {
        let fit = format!("{limit}; $0 fit large.csv -k 2 --threads 1");
        desk.shell(&format!("{fit} --memory 9GB --json > fitted"), 0);
        let fitted: Value = serde_json::from_str(&desk.read("fitted")).unwrap();
        assert_near(&fitted["explained_variance"], &[9.0 * unit, unit]);
        let refusal = desk.shell(&format!("{fit} --backend robust-rows"), 1);
        assert!(refusal.contains("needs all of it at once"), "{refusal}");
    }
}

#[test]
fn very_wide_sparse_data_is_never_made_dense() {
    let desk = Desk::new();
    // Each dense copy of these rows would take 320 MB.
    let entries: String = (1..=40).map(|i| format!("{i} {} {}\n", 1000 * i, i * i)).collect();
    let banner = "%%MatrixMarket matrix coordinate real general";
    desk.write("wide.mtx", &format!("{banner}\n40 1000000 40\n{entries}"));
    let limit = ulimit("-d", 480);
    desk.shell(
        &format!("{limit}; $0 fit wide.mtx -k 1 --threads 1 --scores s.csv --json > out"),
        0,
    );

    desk.write("huge.mtx", &format!("{banner}\n20000000 20000000 40\n{entries}"));
    let refusal = desk.shell(&format!("{limit}; $0 fit huge.mtx --threads 1"), 1);
    assert!(refusal.contains("memory limit"), "{refusal}");
}
