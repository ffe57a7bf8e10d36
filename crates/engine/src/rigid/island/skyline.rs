//! Cholesky factorization in skyline (envelope) storage. It fills in nothing outside the envelope,
//! which is narrow when neighbouring bodies are numbered close together.

/// A symmetric matrix, of which each row is stored from its first entry to the diagonal.
#[derive(Default)]
pub struct Skyline {
    /// The first column of each row, and the index in `entries` of that entry.
    rows: Vec<(usize, usize)>,
    entries: Vec<f64>,
}

impl Skyline {
    /// A matrix of zeros, given the first column of each row.
    pub fn new(firsts: impl Iterator<Item = usize>) -> Skyline {
        let mut rows = Vec::new();
        let mut size = 0;
        for (row, first) in firsts.enumerate() {
            rows.push((first, size));
            size += row - first + 1;
        }
        Skyline {
            rows,
            entries: vec![0.0; size],
        }
    }

    /// Adds a multiple of `values` to a row, from a column on and no further than the diagonal.
    pub fn add(&mut self, row: usize, column: usize, values: &[f64], times: f64) {
        let (first, start) = self.rows[row];
        let count = values.len().min(row + 1 - column);
        add_multiple(
            &mut self.entries[start + column - first..][..count],
            values,
            times,
        );
    }

    /// Replaces the matrix L Lᵀ by its factor L. Returns false if it is not positive definite.
    pub fn factor(&mut self) -> bool {
        for row in 0..self.rows.len() {
            let (first, start) = self.rows[row];
            let (above, own) = self.entries.split_at_mut(start);
            for column in first..row {
                let (other_first, other_start) = self.rows[column];
                let other = &above[other_start..=other_start + column - other_first];
                let from = if first > other_first {
                    first
                } else {
                    other_first
                };
                let known = dot(own, from - first, other, from - other_first, column - from);
                own[column - first] = (own[column - first] - known) / other[column - other_first];
            }
            let pivot = own[row - first] - dot(own, 0, own, 0, row - first);
            if pivot <= 0.0 || pivot.is_nan() {
                return false;
            }
            own[row - first] = pivot.sqrt();
        }
        true
    }

    /// Replaces a right-hand side by the solution. The matrix must have been factored.
    pub fn solve(&self, values: &mut [f64]) {
        for (row, &(first, start)) in self.rows.iter().enumerate() {
            let known = dot(&self.entries, start, values, first, row - first);
            values[row] = (values[row] - known) / self.entries[start + row - first];
        }
        for (row, &(first, start)) in self.rows.iter().enumerate().rev() {
            values[row] /= self.entries[start + row - first];
            let value = values[row];
            add_multiple(&mut values[first..row], &self.entries[start..], -value);
        }
    }
}

// Plain loops, since iterators take several times as long in a debug build.
fn dot(one: &[f64], one_start: usize, other: &[f64], other_start: usize, count: usize) -> f64 {
    let mut sum = 0.0;
    let mut index = 0;
    while index < count {
        sum += one[one_start + index] * other[other_start + index];
        index += 1;
    }
    sum
}

fn add_multiple(to: &mut [f64], values: &[f64], times: f64) {
    let count = to.len();
    let mut index = 0;
    while index < count {
        to[index] += values[index] * times;
        index += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::Skyline;

    #[test]
    fn it_solves_a_matrix_whose_rows_start_at_different_columns() {
        let rows: [(usize, &[f64]); 4] = [
            (0, &[4.0]),
            (1, &[5.0]),
            (1, &[2.0, 6.0]),
            (0, &[1.0, 0.0, -3.0, 7.0]),
        ];
        let mut matrix = Skyline::new(rows.iter().map(|row| row.0));
        for (row, (first, values)) in rows.into_iter().enumerate() {
            matrix.add(row, first, values, 1.0);
        }
        assert!(matrix.factor());
        // The matrix times (1, 2, 3, 4).
        let mut values = [8.0, 16.0, 10.0, 20.0];
        matrix.solve(&mut values);
        assert!(
            values
                .iter()
                .zip([1.0, 2.0, 3.0, 4.0])
                .all(|(found, known)| (found - known).abs() < 1e-12)
        );
    }
}
