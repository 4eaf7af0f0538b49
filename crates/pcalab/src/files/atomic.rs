//! Files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use crate::{Destination, Error, Result};

/// Writes a draft with no name, and then puts it in the place of `path`. So a failure or a signal
/// leaves what was there, and nothing else. A [stream](Destination::Stream) is appended to instead,
/// and a read-only file is refused.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let written = match Destination::of(path)? {
        Destination::Stream(place) => open_stream(&place).and_then(|stream| fill(&stream, write)),
        Destination::File(place) => replace(&place, write),
    };
    written.map_err(Error::io("write", path))
}

fn fill(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut buffered = BufWriter::new(file);
    write(&mut buffered)?;
    buffered.flush()
}

fn open_stream(place: &Path) -> io::Result<File> {
    // Opened afresh, standard output would have a position of its own, and what is printed later
    // would overwrite what is written now.
    #[cfg(unix)]
    if let Ok(descriptors) = fs::canonicalize("/dev/fd") {
        use std::os::fd::AsFd;
        if place == descriptors.join("1") {
            return Ok(io::stdout().as_fd().try_clone_to_owned()?.into());
        }
        if place == descriptors.join("2") {
            return Ok(io::stderr().as_fd().try_clone_to_owned()?.into());
        }
    }
    File::options().append(true).open(place)
}

fn replace(place: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let folder = place.parent().unwrap_or(place);
    let draft = linkable_draft(folder).or_else(|_| tempfile::tempfile_in(folder))?;
    fill(&draft, write)?;
    // Only a rename replaces a file in one step, so the finished draft has a name for a moment.
    let existing = fs::metadata(place).ok().map(|metadata| metadata.permissions());
    if let Some(permissions) = &existing {
        draft.set_permissions(permissions.clone())?;
    }
    let named = match tempfile::Builder::new().make_in(folder, |name| link(&draft, name)) {
        Ok(linked) => linked.into_temp_path(),
        Err(_) => named_copy(&draft, folder, existing)?,
    };
    Ok(named.persist(place)?)
}

/// For a file system that cannot name an open file.
fn named_copy(
    mut draft: &File,
    folder: &Path,
    permissions: Option<fs::Permissions>,
) -> io::Result<tempfile::TempPath> {
    let mut copy = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    if let Some(permissions) = permissions {
        copy.as_file().set_permissions(permissions)?;
    }
    draft.rewind()?;
    io::copy(&mut draft, copy.as_file_mut())?;
    Ok(copy.into_temp_path())
}

#[cfg(target_os = "linux")]
fn linkable_draft(folder: &Path) -> io::Result<File> {
    use rustix::fs::{Mode, OFlags, open};
    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    Ok(open(folder, flags, Mode::from_raw_mode(0o666))?.into())
}

#[cfg(target_os = "linux")]
fn link(draft: &File, name: &Path) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, linkat};
    let descriptor = format!("/proc/self/fd/{}", draft.as_raw_fd());
    Ok(linkat(CWD, descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
fn linkable_draft(_folder: &Path) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(not(target_os = "linux"))]
fn link(_draft: &File, _name: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("scores.csv");
        write_atomically(&path, |out| out.write_all(b"old")).unwrap();
        let failed =
            write_atomically(&path, |out| out.write_all(b"new").and(Err(io::Error::other("full"))));
        assert!(failed.unwrap_err().to_string().contains("scores.csv"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_draft_that_cannot_be_linked_is_copied_whole() {
        let folder = tempfile::tempdir().unwrap();
        let draft = tempfile::tempfile_in(folder.path()).unwrap();
        fill(&draft, |out| out.write_all(b"new")).unwrap();
        assert_eq!(fs::read(named_copy(&draft, folder.path(), None).unwrap()).unwrap(), b"new");
    }
}
