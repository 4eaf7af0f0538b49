//! Where bytes come from: a file or a pipe, perhaps compressed.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use flate2::bufread::MultiGzDecoder;

use crate::error::Step;
use crate::message::ReadMessage;

pub type Bytes = Box<dyn Read + Send>;

/// Real data shrinks by far less than this when it is compressed; deflate's own limit is 1032.
const MOST_EXPANSION: u64 = 500;
/// Up to this size, any expansion is harmless.
const HARMLESS_BYTES: u64 = 100_000_000;
/// Enough to find a format's marks, even below a page of comments.
const START_BYTES: u64 = 1 << 14;

/// A source of bytes.
pub enum Origin {
    /// It has a path, unless it is a copy of a pipe.
    File(File, Option<PathBuf>),
    Folder(PathBuf),
    /// It can be read once.
    Pipe(Mutex<Option<Bytes>>),
}

/// The content of an [`Origin`], with any gzip undone.
pub struct Content {
    /// Its first bytes, by which its format is known.
    pub start: Vec<u8>,
    pub bytes: Bytes,
    /// Whether they are unpacked as they are read.
    pub is_packed: bool,
    /// The file of these bytes, if they are a whole file.
    file: Option<File>,
}

pub fn unreadable(error: io::Error) -> ReadMessage {
    match error.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
            format!("it is cut short or damaged ({error}); copy or save it again").into()
        }
        _ => error.to_string().into(),
    }
}

/// Refuses a decompression bomb.
pub fn check_expansion(packed: u64, unpacked: u64) -> io::Result<()> {
    if unpacked <= HARMLESS_BYTES.max(packed.saturating_mul(MOST_EXPANSION)) {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "it unpacks to over {MOST_EXPANSION} times its size; if that is meant, unpack it first"
    )))
}

/// A copy of `bytes` in a file with no name, which goes when it is closed.
pub fn spool(mut bytes: impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut bytes, &mut file)?;
    file.rewind().map(|()| file)
}

/// Fills `bytes` from this `offset` in a `file`, which other threads may be reading too.
#[cfg(unix)]
pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

/// Fills `bytes` from this `offset` in a `file`. Threads take turns, since they share its position.
#[cfg(not(unix))]
pub fn read_at(mut file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    file.seek(io::SeekFrom::Start(offset))?;
    file.read_exact(bytes)
}

impl Origin {
    /// `-` is standard input.
    pub fn open(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::pipe(io::stdin()));
        }
        if path.is_dir() {
            return Ok(Self::Folder(path.into()));
        }
        let file = File::open(path)?;
        let is_regular = file.metadata()?.is_file();
        Ok(if is_regular { Self::File(file, Some(path.into())) } else { Self::pipe(file) })
    }

    /// Where it is, for a format that has other files beside it.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(_, path) => path.as_deref(),
            Self::Folder(path) => Some(path),
            Self::Pipe(_) => None,
        }
    }

    pub fn pipe(bytes: impl Read + Send + 'static) -> Self {
        Self::Pipe(Mutex::new(Some(Box::new(bytes))))
    }

    /// Its bytes, in a form that can be read again.
    pub fn repeatable(self) -> io::Result<Self> {
        match self {
            Self::Pipe(_) => spool(self.raw()?.0).map(|file| Self::File(file, None)),
            file => Ok(file),
        }
    }

    fn raw(&self) -> io::Result<(Bytes, Option<File>)> {
        match self {
            Self::Folder(_) => Err(io::ErrorKind::IsADirectory.into()),
            Self::File(file, _) => {
                let mut file = file.try_clone()?;
                file.rewind()?;
                Ok((Box::new(file.try_clone()?), Some(file)))
            }
            Self::Pipe(bytes) => {
                let bytes = bytes.lock().ok().and_then(|mut bytes| bytes.take());
                Ok((bytes.ok_or_else(|| io::Error::other("a pipe cannot be read twice"))?, None))
            }
        }
    }

    pub fn content(&self) -> Step<Content> {
        let content =
            self.raw().and_then(|(bytes, file)| Content::new(bytes, file)).map_err(unreadable)?;
        if !content.start.starts_with(b"\x1f\x8b") {
            return Ok(content);
        }
        let decoder = MultiGzDecoder::new(BufReader::new(content.bytes.take(u64::MAX)));
        let content = Content::new(Box::new(Unpacking { decoder, unpacked: 0 }), None);
        Ok(Content { is_packed: true, ..content.map_err(unreadable)? })
    }
}

impl Content {
    fn new(mut bytes: Bytes, file: Option<File>) -> io::Result<Self> {
        let mut start = Vec::new();
        bytes.by_ref().take(START_BYTES).read_to_end(&mut start)?;
        let bytes = Box::new(Cursor::new(start.clone()).chain(bytes));
        Ok(Self { start, bytes, is_packed: false, file })
    }

    /// For the formats that are not read from front to back.
    pub fn into_file(self) -> Step<File> {
        match self.file {
            Some(mut file) => file.rewind().map(|()| file),
            None => spool(self.bytes),
        }
        .map_err(unreadable)
    }
}

struct Unpacking {
    decoder: MultiGzDecoder<BufReader<io::Take<Bytes>>>,
    unpacked: u64,
}

impl Read for Unpacking {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer)?;
        self.unpacked += count as u64;
        check_expansion(u64::MAX - self.decoder.get_ref().get_ref().limit(), self.unpacked)
            .map(|()| count)
    }
}
