//! anndata's data frames, `obs` and `var`, in each of the ways that it has stored them.

use std::ops::Range;

use hdf5_pure::AttrValue;

use super::array::Array;
use super::file::{File, Object, at};
use crate::error::Step;
use crate::formats::annotated::{Axis, Cells, Field};
use crate::formats::damaged;
use crate::options::ReadOptions;

/// About the memory that a category takes.
const BYTES_A_CATEGORY: usize = 64;

/// Reads lists that must have one cell for each of `length` rows or columns.
pub struct Lists<'a> {
    pub file: &'a File,
    pub length: usize,
    pub options: &'a ReadOptions,
}

impl Lists<'_> {
    /// The frame at `path`, if there is one. An index with no name of its own is called `index_name`.
    pub fn frame(&self, path: &str, index_name: &str) -> Step<Axis> {
        let (index, mut fields) = match self.file.object(path)? {
            Object::Group(_) => self.group_frame(path)?,
            Object::Dataset(_) => self.record_frame(path)?,
        };
        let place = fields.iter().position(|field| field.name == index);
        let Field { name, cells } =
            fields.remove(place.ok_or_else(|| at(path, damaged(".h5ad", "it has no index")))?);
        let name = if name == "_index" || name == "index" { index_name.into() } else { name };
        // Even numbers are names here.
        let cells = Cells::Text(Box::new(move |places| cells.text(places)));
        Ok(Axis { names: Some(Field { name, cells }), fields, usual: None })
    }

    /// The name of the index and all the columns, from a group with a member for each.
    fn group_frame(&self, path: &str) -> Step<(String, Vec<Field>)> {
        let attributes = self.file.attributes(path)?;
        let index = attributes.get("_index").and_then(AttrValue::as_str).unwrap_or("_index");
        let listed = attributes.get("column-order").and_then(AttrValue::as_strings);
        let others = listed.unwrap_or_default().iter().map(String::as_str);
        let mut fields = Vec::new();
        for name in [index].into_iter().chain(others.filter(|&name| name != index)) {
            let cells = self.column(path, name)?;
            fields.extend(cells.map(|cells| Field { name: name.into(), cells }));
        }
        Ok((index.into(), fields))
    }

    /// The same from a list of records, as before anndata 0.7.
    fn record_frame(&self, path: &str) -> Step<(String, Vec<Field>)> {
        let members = Array::open(self.file, path)?.members();
        let index = members.first().map(|(name, _)| name.clone()).unwrap_or_default();
        let mut fields = Vec::new();
        for (name, array) in members {
            let cells = self.perhaps_coded(array, &format!("uns/{name}_categories"))?;
            fields.extend(cells.map(|cells| Field { name, cells }));
        }
        Ok((index, fields))
    }

    /// A column of the `frame` at that path, unless it is of a kind that makes no label.
    fn column(&self, frame: &str, name: &str) -> Step<Option<Cells>> {
        let path = format!("{frame}/{name}");
        let member = |name: &str| format!("{path}/{name}");
        let array = |path: &str| Array::open(self.file, path);
        if let Object::Dataset(_) = self.file.object(&path)? {
            self.perhaps_coded(array(&path)?, &format!("{frame}/__categories/{name}"))
        } else if self.file.has(&member("codes")) {
            self.categorical(array(&member("codes"))?, &member("categories"))
        } else if self.file.has(&member("mask")) {
            let values = self.cells(array(&member("values"))?)?;
            let mask = self.checked(array(&member("mask"))?)?.numbers()?;
            let hidden = move |places: Range<usize>| mask.indices(places);
            Ok(values.map(|values| match values {
                Cells::Text(read) => Cells::Text(Box::new(move |places: Range<usize>| {
                    Ok(masked(read(places.clone())?, &hidden(places)?, String::new()))
                })),
                Cells::Numbers(read, precision) => {
                    let read = move |places: Range<usize>| {
                        Ok(masked(read(places.clone())?, &hidden(places)?, f64::NAN))
                    };
                    Cells::Numbers(Box::new(read), precision)
                }
            }))
        } else {
            Ok(None)
        }
    }

    /// The cells of an `array`, which are codes if there are `categories` at that path.
    fn perhaps_coded(&self, array: Array, categories: &str) -> Step<Option<Cells>> {
        if self.file.has(categories) && array.numbers().is_ok() {
            self.categorical(array, categories)
        } else {
            self.cells(array)
        }
    }

    /// The cells that `codes` stand for, given the path of their `categories`. A code of −1 is missing.
    fn categorical(&self, codes: Array, categories: &str) -> Step<Option<Cells>> {
        // Nullable strings are a group, though no category is ever missing.
        let values = format!("{categories}/values");
        let list =
            Array::open(self.file, if self.file.has(&values) { &values } else { categories })?;
        let count = list.shape.first().copied().unwrap_or_default();
        self.options.check_room(count.saturating_mul(BYTES_A_CATEGORY), "its categories")?;
        let Some(list) = list.cells() else { return Ok(None) };
        let categories = list.text(0..count)?;
        let numbers = self.checked(codes.clone())?.numbers()?;
        let read = move |places| {
            let category = |code: f64| match categories.get(code as usize) {
                _ if code < 0.0 => Ok(""),
                Some(category) => Ok(category.as_str()),
                None => Err(at(&codes.path, damaged(".h5ad", "a code has no category"))),
            };
            let cells = numbers.numbers(places)?.into_iter().map(category);
            let cells = cells.collect::<Step<Vec<&str>>>()?;
            codes.check_text(cells.iter().map(|cell| cell.len() as u64).sum())?;
            Ok(cells.into_iter().map(String::from).collect())
        };
        Ok(Some(Cells::Text(Box::new(read))))
    }

    /// The cells of an `array`, unless it is no list or is of a kind that makes no label.
    pub fn cells(&self, array: Array) -> Step<Option<Cells>> {
        if array.shape.len() == 1 { Ok(self.checked(array)?.cells()) } else { Ok(None) }
    }

    /// All the cells of the list at `path`, which must be there.
    pub fn list(&self, path: &str) -> Step<Cells> {
        self.cells(Array::open(self.file, path)?)?.ok_or_else(|| at(path, "it is no list of names"))
    }

    fn checked(&self, array: Array) -> Step<Array> {
        if array.shape == [self.length] {
            return Ok(array);
        }
        let cause = format!("its shape is {:?}, but the matrix needs {}", array.shape, self.length);
        Err(at(&array.path, damaged("HDF5", cause)))
    }
}

/// The `cells`, with `missing` wherever the `mask` is not 0.
fn masked<T: Clone>(mut cells: Vec<T>, mask: &[u32], missing: T) -> Vec<T> {
    for (cell, _) in cells.iter_mut().zip(mask).filter(|(_, hidden)| **hidden != 0) {
        *cell = missing.clone();
    }
    cells
}
