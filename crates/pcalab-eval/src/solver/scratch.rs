//! Cleaning up after a solver, even if pcalab is killed.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use pcalab::{Error, Result};
use tempfile::TempDir;

/// A line of shell that is run if this process dies while it holds the will.
///
/// A shell waits on a pipe from this process, which closes however the process ends. So no signal
/// handler is needed, which a library could not install. Where there is no `sh`, there is no will.
pub(super) struct LastWill(Option<Child>);

impl LastWill {
    /// In the `line`, `$1` stands for the `argument`.
    pub fn new(line: &str, argument: impl AsRef<OsStr>) -> Self {
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("read _; {line}")).arg("sh").arg(argument);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // In a group of its own, it does not get the terminal's Ctrl-C.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut shell, 0);
        Self(shell.spawn().ok())
    }
}

impl Drop for LastWill {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.0 {
            shell.kill().ok();
            shell.wait().ok();
        }
    }
}

/// A temporary folder that only this user can read.
pub(super) struct Scratch {
    folder: TempDir,
    _will: LastWill,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("pcalab-");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.tempdir().map_err(Error::io("write in", std::env::temp_dir()))?;
        let will = LastWill::new(r#"rm -rf -- "$1""#, folder.path());
        Ok(Self { folder, _will: will })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
