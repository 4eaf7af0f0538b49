//! Where the name of an output leads.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};

use crate::{Error, Result};

/// Linux follows no more than this many in one path.
const MOST_LINKS: usize = 40;

/// What writing to a path would write to, with its symbolic links followed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// A file, which is made or replaced.
    File(PathBuf),
    /// A device, a pipe, or an open descriptor such as `/dev/stdout`, which is appended to.
    Stream(PathBuf),
}

impl Destination {
    /// That of `path`. A folder, a read-only file and a file in no folder are errors.
    pub fn of(path: &Path) -> Result<Self> {
        Self::find(path).map_err(Error::io("write", path))
    }

    fn find(path: &Path) -> io::Result<Self> {
        if path.is_dir() || path.to_string_lossy().ends_with(path::is_separator) {
            return Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder; name a file"));
        }
        let mut place = path::absolute(path)?;
        for _ in 0..MOST_LINKS {
            let folder = place.parent().unwrap_or(&place).canonicalize()?;
            place = folder.join(place.file_name().unwrap_or_default());
            // A descriptor is a link to a file that someone else has opened, perhaps to append to it.
            if holds_descriptors(&folder) {
                check_not_read_only(&fs::symlink_metadata(&place)?)?;
                return Ok(Self::Stream(place));
            }
            match fs::read_link(&place) {
                Ok(target) => place = folder.join(target),
                Err(_) => return Self::at(place),
            }
        }
        Err(io::Error::other("its symbolic links form a loop; choose another name"))
    }

    /// For a `place` that is no link.
    fn at(place: PathBuf) -> io::Result<Self> {
        let Ok(existing) = fs::metadata(&place) else { return Ok(Self::File(place)) };
        if !existing.is_file() {
            return Ok(Self::Stream(place));
        }
        // A rename asks only for the folder's permission, so the file's own is asked for here.
        check_not_read_only(&existing)?;
        File::options().write(true).open(&place)?;
        Ok(Self::File(place))
    }
}

fn holds_descriptors(folder: &Path) -> bool {
    folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"))
}

/// The mode counts even for the superuser, whom the system would let through.
fn check_not_read_only(existing: &fs::Metadata) -> io::Result<()> {
    if existing.permissions().readonly() {
        let message = "it is read-only; choose another name, or make it writable";
        return Err(io::Error::new(ErrorKind::PermissionDenied, message));
    }
    Ok(())
}
