//! Floats of two bytes. The library makes a counted string of each, which is many times slower than
//! reading a number, so their pages are widened to floats of four bytes on the way to it.

use std::sync::Arc;

use half::f16;
use parquet::basic::{Encoding, LogicalType, Type as Physical};
use parquet::column::page::Page;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor, Type};

/// Those that leave the values side by side, in a dictionary or in the pages themselves.
const PLAIN_ENCODINGS: [Encoding; 4] =
    [Encoding::PLAIN, Encoding::RLE, Encoding::PLAIN_DICTIONARY, Encoding::RLE_DICTIONARY];

/// The column that the widened pages of `chunk` belong to, if they can be widened.
pub fn as_floats(chunk: &ColumnChunkMetaData) -> Option<ColumnDescPtr> {
    let column = chunk.column_descr();
    let is_plain = chunk.encodings().all(|encoding| PLAIN_ENCODINGS.contains(&encoding));
    if column.logical_type_ref() != Some(&LogicalType::Float16) || !is_plain {
        return None;
    }
    let float = Type::primitive_type_builder(column.name(), Physical::FLOAT).build().ok()?;
    let (definition, repetition) = (column.max_def_level(), column.max_rep_level());
    let path = column.path().clone();
    Some(Arc::new(ColumnDescriptor::new(Arc::new(float), definition, repetition, path)))
}

/// A `page` of this `column` with its values widened, unless it is damaged.
pub fn widen(mut page: Page, column: &ColumnDescriptor) -> Option<Page> {
    let (bytes, levels) = match &mut page {
        Page::DictionaryPage { buf, .. } => (buf, 0),
        Page::DataPage { buf, encoding: Encoding::PLAIN, .. } => {
            // Each kind of level that the column has comes after its length.
            let mut levels = 0;
            for most in [column.max_rep_level(), column.max_def_level()] {
                if most > 0 {
                    let length = u32::from_le_bytes(*buf.get(levels..)?.first_chunk()?);
                    levels += size_of::<u32>() + length as usize;
                }
            }
            (buf, levels)
        }
        Page::DataPageV2 {
            buf,
            encoding: Encoding::PLAIN,
            rep_levels_byte_len,
            def_levels_byte_len,
            ..
        } => (buf, *rep_levels_byte_len as usize + *def_levels_byte_len as usize),
        _ => return PLAIN_ENCODINGS.contains(&page.encoding()).then_some(page),
    };
    let (levels, values) = bytes.split_at_checked(levels)?;
    let (halves, _) = values.as_chunks();
    let mut widened = levels.to_vec();
    widened.extend(halves.iter().flat_map(|&half| f16::from_le_bytes(half).to_f32().to_le_bytes()));
    *bytes = widened.into();
    Some(page)
}
