//! The pages of one column of a row group. The library allocates whatever a page declares, so each size is
//! first held against the bytes that the column really has.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::sync::Arc;

use bytes::Bytes;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::{ColumnReader, get_column_reader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};
use parquet::schema::types::ColumnDescPtr;

use super::halves;
use crate::origin::{check_expansion, read_at};

/// Enough for most headers of pages.
const HEADER_BYTES: usize = 256;

/// A reader of the `chunk` of a `file`. Any number of them can work at once.
pub fn column_reader(file: &Arc<File>, chunk: &ColumnChunkMetaData) -> Result<ColumnReader> {
    let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
    let end = start.checked_add(chunk.compressed_size());
    let end = end.filter(|&end| (0..=end).contains(&start)).map_or(u64::MAX, |end| end as u64);
    if end > file.metadata()?.len() {
        return Err(fault("a column lies outside it"));
    }
    let bytes = Span { file: Arc::clone(file), start: start as u64, end };
    let stored = chunk.column_descr_ptr();
    let widened = halves::as_floats(chunk);
    let pages = Pages {
        bytes: bytes.end - bytes.start,
        inner: SerializedPageReader::new(Arc::new(bytes), chunk, 0, None)?,
        column: Arc::clone(&stored),
        widens: widened.is_some(),
    };
    Ok(get_column_reader(widened.unwrap_or(stored), Box::new(pages)))
}

fn fault(text: &str) -> ParquetError {
    ParquetError::General(text.into())
}

/// A run of a file's bytes, which is read with no use of the file's own position.
#[derive(Clone)]
struct Span {
    file: Arc<File>,
    start: u64,
    end: u64,
}

impl Length for Span {
    fn len(&self) -> u64 {
        self.end
    }
}

impl ChunkReader for Span {
    type T = BufReader<Header>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let header = Header { column: self.clone(), start, done: 0 };
        Ok(BufReader::with_capacity(HEADER_BYTES, header))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        if length as u64 > self.end.saturating_sub(start) {
            return Err(fault("a page lies outside its column"));
        }
        let mut bytes = vec![0; length];
        read_at(&self.file, &mut bytes, start)?;
        Ok(bytes.into())
    }
}

/// The bytes from the `start` of a page's header.
struct Header {
    column: Span,
    start: u64,
    done: u64,
}

impl Read for Header {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Span { file, start, end } = &self.column;
        let place = self.start + self.done;
        let count = end.saturating_sub(place).min(buffer.len() as u64) as usize;
        read_at(file, &mut buffer[..count], place)?;
        if self.done == 0 {
            check_expansion(end - start, unpacked_size(&buffer[..count]))?;
        }
        self.done += count as u64;
        Ok(count)
    }
}

/// The second field of a page's `header`. Thrift stores twice the number, at seven bits a byte.
fn unpacked_size(header: &[u8]) -> u64 {
    let [0x15, _kind, 0x15, digits @ ..] = header else { return 0 };
    let more = digits.iter().take(4).take_while(|&&digit| digit >= 0x80).count();
    let digits = digits.iter().take(more + 1).rev();
    digits.fold(0, |number, digit| number << 7 | u64::from(digit & 0x7f)) / 2
}

struct Pages {
    inner: SerializedPageReader<Span>,
    /// The bytes that they all take in the file.
    bytes: u64,
    column: ColumnDescPtr,
    /// Whether their floats of two bytes are handed on as floats of four.
    widens: bool,
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(page) = self.inner.get_next_page()? else { return Ok(None) };
        let values = page.num_values() as usize;
        if page.is_dictionary_page() && values > page.buffer().len().max(2) {
            return Err(fault("a dictionary has more values than bytes"));
        }
        // Other columns are read by the row, but one list can take up a whole page.
        if self.column.max_rep_level() > 0 {
            check_expansion(self.bytes, values as u64)?;
        }
        if !self.widens {
            return Ok(Some(page));
        }
        halves::widen(page, &self.column).map(Some).ok_or_else(|| fault("a page is out of shape"))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.inner.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.inner.skip_next_page()
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
