//! safetensors: the length of a header, that header in JSON, and the entries of each tensor in turn.

use std::fs::File;

use pcalab::ElementType;
use safetensors::Dtype;
use safetensors::tensor::Metadata;

use super::array::Array;
use super::{choose_array, damaged, dense};
use crate::block::Opened;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, quoted};
use crate::options::ReadOptions;
use crate::origin::{read_at, unreadable};

/// The format's own limit.
const MOST_HEADER_BYTES: u64 = 100_000_000;
const HEADER_START: u64 = size_of::<u64>() as u64;

/// The format has no magic bytes, but no text has the zeros of so small a length.
pub fn is_its_start(start: &[u8]) -> bool {
    matches!(start.split_first_chunk(),
        Some((&length, [b'{', ..])) if u64::from_le_bytes(length) <= MOST_HEADER_BYTES)
}

pub fn open(file: File, options: &ReadOptions) -> Step<Opened> {
    let (header, data_start) = header(&file)?;
    let tensors = header.tensors();
    let mut names: Vec<&str> = tensors.keys().map(String::as_str).collect();
    // A model's largest tensor is usually its embeddings, and a message lists only the first few.
    names.sort_by_key(|&name| {
        let (start, end) = tensors[name].data_offsets;
        (std::cmp::Reverse(end - start), name)
    });
    let is_matrix = |name: &str| Ok(tensors[name].shape.len() == 2);
    let name = choose_array(&names, is_matrix, "tensor", options)?;
    let tensor = tensors[name];
    let element = element(tensor.dtype).ok_or_else(|| {
        ReadMessage::new(
            format!("the tensor {} has the type {}, which is not read", quoted(name), tensor.dtype),
            [ReadRemedy::other("save it as F16, BF16 or F32, as in `x.float()`")],
        )
    })?;
    let array = Array {
        file,
        element: Ok(element),
        size: element.bytes(),
        is_swapped: element.bytes() > 1 && cfg!(target_endian = "big"),
        shape: tensor.shape.clone(),
        column_major: false,
        start: data_start + tensor.data_offsets.0 as u64,
    };
    dense::open(array, options)
}

/// The header, whose tensors all lie in the file, and the place from which their offsets count.
fn header(file: &File) -> Step<(Metadata, u64)> {
    let broken = |cause: String| damaged("safetensors", cause);
    let file_length = file.metadata().map_err(unreadable)?.len();
    let mut length = [0; size_of::<u64>()];
    read_at(file, &mut length, 0).map_err(unreadable)?;
    let length = u64::from_le_bytes(length);
    let Some(held) = file_length.checked_sub(length.saturating_add(HEADER_START)) else {
        return Err(broken(format!("it ends within its header of {length} bytes")));
    };
    let mut text = vec![0; length as usize];
    read_at(file, &mut text, HEADER_START).map_err(unreadable)?;
    // This also checks that the tensors follow one another, and that each has the bytes of its shape.
    let header: Metadata =
        serde_json::from_slice(&text).map_err(|error| broken(error.to_string()))?;
    let promised = header.data_len();
    if promised as u64 != held {
        return Err(broken(format!("its header promises {promised} bytes, but {held} follow")));
    }
    Ok((header, HEADER_START + length))
}

fn element(kind: Dtype) -> Option<ElementType> {
    Some(match kind {
        Dtype::BOOL => ElementType::Bool,
        Dtype::U8 => ElementType::U8,
        Dtype::I8 => ElementType::I8,
        Dtype::U16 => ElementType::U16,
        Dtype::I16 => ElementType::I16,
        Dtype::U32 => ElementType::U32,
        Dtype::I32 => ElementType::I32,
        Dtype::U64 => ElementType::U64,
        Dtype::I64 => ElementType::I64,
        Dtype::F16 => ElementType::F16,
        Dtype::BF16 => ElementType::Bf16,
        Dtype::F32 => ElementType::F32,
        Dtype::F64 => ElementType::F64,
        _ => return None,
    })
}
