//! Records the commit, the compiler and the libraries' versions, for the manifest of a sweep.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The libraries that compute, or that draw random numbers.
const LIBRARIES: [&str; 10] = [
    "faer",
    "linfa",
    "linfa-linalg",
    "linfa-reduction",
    "nalgebra",
    "ndarray",
    "pulp",
    "rand_distr",
    "rand_xoshiro",
    "rayon",
];
/// The code that a measurement depends on.
const CODE: [&str; 4] = ["src", "../pcalab/src", "../pcalab-data/src", "../pcalab-linalg/src"];

fn output(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

fn watch(path: &Path) {
    if path.exists() {
        println!("cargo::rerun-if-changed={}", path.display());
    }
}

/// The commit that is checked out, marked if the [`CODE`] differs from it.
///
/// It stays true of that code through later commits, so git is not watched. Only a change to the code
/// runs this again, and such a change rebuilds the crate in any case.
fn commit() -> Option<String> {
    // A copy of this crate inside another repository must not take that one's commit.
    output("git", &["ls-files", "--error-unmatch", "../pcalab/src/lib.rs"])?;
    let head = output("git", &["rev-parse", "HEAD"])?;
    let status = [&["--no-optional-locks", "status", "--porcelain", "--"], &CODE[..]].concat();
    let changes = output("git", &status)?;
    Some(if changes.is_empty() { head } else { head + "-modified" })
}

/// `NAME=VERSION` for each library in the lock file of the workspace being built, or else in ours.
fn libraries() -> Option<String> {
    let starts = ["OUT_DIR", "CARGO_MANIFEST_DIR"]
        .map(|name| PathBuf::from(env::var_os(name).unwrap_or_default()));
    let mut candidates =
        starts.iter().flat_map(|start| start.ancestors()).map(|folder| folder.join("Cargo.lock"));
    let path = candidates.find(|path| path.is_file())?;
    watch(&path);
    let lock: toml::Table = fs::read_to_string(path).ok()?.parse().ok()?;
    let pair = |package: &toml::Value| {
        let name = package.get("name")?.as_str().filter(|name| LIBRARIES.contains(name))?;
        Some(format!("{name}={}", package.get("version")?.as_str()?))
    };
    Some(lock.get("package")?.as_array()?.iter().filter_map(pair).collect::<Vec<_>>().join(" "))
}

fn main() {
    for folder in CODE {
        watch(Path::new(folder));
    }
    let compiler = env::var("RUSTC").ok().and_then(|rustc| output(&rustc, &["--version"]));
    let target = env::var("TARGET").ok();
    let profile = env::var("PROFILE").ok();
    let facts = [
        ("COMMIT", commit()),
        ("COMPILER", compiler),
        ("LIBRARIES", libraries()),
        ("TARGET", target),
        ("PROFILE", profile),
    ];
    for (name, value) in facts {
        println!("cargo::rustc-env=PCALAB_{name}={}", value.as_deref().unwrap_or("unknown"));
    }
}
