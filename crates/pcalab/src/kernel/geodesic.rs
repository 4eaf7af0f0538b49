//! Distances along the data, for Isomap (Tenenbaum, de Silva and Langford, Science 290, 2000).

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use pcalab_linalg::pairwise::{nearest, sum_of_differences};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::tiles;
use crate::files::columns;
use crate::{Mat, MatRef};

/// The different training rows, each joined to its nearest neighbours.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    /// How many each row is joined to.
    pub neighbors: usize,
    /// How many separate pieces that left. They were then joined where they come closest.
    pub pieces: usize,
    /// Each training row's place among the points. Copies share one, or they would be all of its neighbours.
    places: Vec<usize>,
    /// One a column.
    #[serde(with = "columns")]
    points: Mat<f64>,
    /// For each row, the other end and the length of each of its edges.
    edges: Vec<Vec<(usize, f64)>>,
}

impl Graph {
    pub(super) fn new(rows: Mat<f64>, neighbors: usize) -> Self {
        let mut known = HashMap::new();
        let mut firsts = Vec::new();
        let place = |row: usize| {
            let bits: Vec<u64> =
                rows.col(row).iter().map(|entry| (entry + 0.0).to_bits()).collect();
            *known.entry(bits).or_insert_with(|| {
                firsts.push(row);
                firsts.len() - 1
            })
        };
        let places = (0..rows.ncols()).map(place).collect();
        let points = Mat::from_fn(rows.nrows(), firsts.len(), |j, i| rows[(j, firsts[i])]);
        let count = points.ncols();
        let neighbors = neighbors.min(points.ncols() - 1).max(1);
        let near = nearest(points.as_ref(), points.as_ref(), neighbors + 1);
        let mut graph = Self { neighbors, pieces: 1, places, points, edges: vec![vec![]; count] };
        for (row, near) in near.into_iter().enumerate() {
            let others = near.into_iter().filter(|&(other, _)| other != row).take(neighbors);
            others.for_each(|(other, length)| graph.join(row, other, length));
        }
        graph.connect();
        for edges in &mut graph.edges {
            edges.sort_by_key(|edge| edge.0);
            edges.dedup_by_key(|edge| edge.0);
        }
        graph
    }

    fn join(&mut self, one: usize, other: usize, length: f64) {
        self.edges[one].push((other, length));
        self.edges[other].push((one, length));
    }

    /// Prim's algorithm over the pieces: the nearest row that is not yet reached brings in all of its own.
    fn connect(&mut self) {
        let count = self.edges.len();
        let mut is_reached = vec![false; count];
        let mut closest = vec![(f64::INFINITY, 0); count];
        let mut start = 0;
        loop {
            let mut piece = vec![start];
            let mut done = 0;
            is_reached[start] = true;
            while let Some(&row) = piece.get(done) {
                let ends = self.edges[row].iter().map(|edge| edge.0);
                piece.extend(ends.filter(|&end| !std::mem::replace(&mut is_reached[end], true)));
                done += 1;
            }
            let rest: Vec<usize> = (0..count).filter(|&row| !is_reached[row]).collect();
            let Some(&first) = rest.first() else { return };
            for rows in tiles(piece.len()).map(|range| &piece[range]) {
                let points =
                    Mat::from_fn(self.points.nrows(), rows.len(), |j, i| self.points[(j, rows[i])]);
                let squares = sum_of_differences(points.as_ref(), self.points.as_ref(), |x| x * x);
                for (&row, i) in rest.iter().flat_map(|row| (0..rows.len()).map(move |i| (row, i)))
                {
                    closest[row] = if squares[(i, row)] < closest[row].0 {
                        (squares[(i, row)], rows[i])
                    } else {
                        closest[row]
                    };
                }
            }
            start = rest
                .into_iter()
                .min_by(|&a, &b| closest[a].0.total_cmp(&closest[b].0))
                .unwrap_or(first);
            self.join(start, closest[start].1, closest[start].0.sqrt());
            self.pieces += 1;
        }
    }

    /// n × m: −g²/2, for the length g of the shortest way from each of `points` to each training row.
    /// It starts with a step to one of the point's own neighbours.
    pub(super) fn kernel(&self, points: MatRef<'_, f64>) -> Mat<f64> {
        let mut values = Mat::zeros(self.places.len(), points.ncols());
        let steps = nearest(self.points.as_ref(), points, self.neighbors);
        values.par_col_iter_mut().zip(steps).for_each(|(column, steps)| {
            let lengths = self.lengths(&steps);
            for (value, &place) in column.iter_mut().zip(&self.places) {
                *value = -0.5 * lengths[place].powi(2);
            }
        });
        values
    }

    /// Dijkstra's algorithm. Lengths are not negative, so their bits are in their order.
    fn lengths(&self, steps: &[(usize, f64)]) -> Vec<f64> {
        let mut lengths = vec![f64::INFINITY; self.edges.len()];
        let mut queue = BinaryHeap::new();
        let mut edges = steps;
        let mut so_far = 0.0;
        loop {
            for &(end, length) in edges {
                if so_far + length < lengths[end] {
                    lengths[end] = so_far + length;
                    queue.push(Reverse((lengths[end].to_bits(), end)));
                }
            }
            let mut waiting = std::iter::from_fn(|| queue.pop());
            let Some(Reverse((_, row))) =
                waiting.find(|Reverse((bits, row))| *bits == lengths[*row].to_bits())
            else {
                return lengths;
            };
            edges = &self.edges[row];
            so_far = lengths[row];
        }
    }

    pub(super) fn fits(&self, columns: usize, rows: usize) -> bool {
        let count = self.edges.len();
        self.points.shape() == (columns, count)
            && self.places.len() == rows
            && self.places.iter().all(|&place| place < count)
            && (1..=count).contains(&self.neighbors)
            && self.edges.iter().flatten().all(|&(end, length)| end < count && length >= 0.0)
    }
}
