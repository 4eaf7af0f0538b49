//! Every experiment, in its quick mode.

use std::fs;
use std::path::Path;
use std::process::Command;

use pcalab_eval::results::Results;

fn run(name: &str, reports: &Path, flags: &[&str]) -> Results {
    let program = Path::new(env!("CARGO_BIN_EXE_accuracy")).with_file_name(name);
    let output = Command::new(program).args(flags).arg("--out").arg(reports).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Results::read(&reports.join(name).join("results.csv")).unwrap()
}

#[test]
fn each_repeats_its_table_and_redraws_its_page_from_that_alone() {
    let [first, second] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    for source in fs::read_dir("src/bin").unwrap() {
        let name = source.unwrap().file_name().into_string().unwrap().replace(".rs", "");
        let [once, again] = [&first, &second].map(|folder| run(&name, folder.path(), &["--quick"]));
        assert!(once.without_costs() == again.without_costs(), "{name} does not repeat");

        let path = first.path().join(&name).join("README.md");
        let page = fs::read_to_string(&path).unwrap();
        fs::remove_file(&path).unwrap();
        run(&name, first.path(), &["--quick", "--redraw"]);
        assert_eq!(fs::read_to_string(&path).unwrap(), page);

        let gallery = fs::read_to_string(first.path().join("README.md")).unwrap();
        let figures = page.matches(".svg)").count();
        assert!(figures > 0);
        assert_eq!(gallery.matches(&format!("]({name}/")).count(), figures + 1);
    }
}
