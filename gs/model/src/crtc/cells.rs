//! Resolve policy: which samples make each output pixel.

use super::parameters::Cells;
use crate::sampling::Sampling;

/// Divides a source pixel into `scale` columns and `scale` rows, or twice the rows in a
/// `half_height` buffer.
///
/// There, the first `scale` rows are the field's own line, centred on the native position. The
/// rest are the other field's line, which reaches into the pixel below.
pub(super) fn cells(sampling: Sampling, scale: i32, half_height: bool) -> Cells {
    let offsets = sampling.offsets();
    let (rows, top) = if half_height { (2 * scale, -4) } else { (scale, -8) };
    // With one sample there is nothing finer than a line to show.
    let (width, height) = match offsets.len() {
        1 => (16, 16 * scale / rows),
        _ => (16 / scale, 16 / rows),
    };
    let mut cells = Cells::default();
    for (row, column) in (0..rows).flat_map(|row| (0..scale).map(move |column| (row, column))) {
        let left = -8 + column * 16 / scale / width * width;
        let top = top + row * 16 / rows / height * height;
        let below = offsets.iter().map(|&[x, y]| [x, y + 16]).zip(16..).filter(|_| half_height);
        let samples = offsets.iter().copied().zip(0..).chain(below);
        let samples = samples.filter(|([x, _], _)| (left..left + width).contains(x));
        // The samples inside the cell, or failing those the nearest above it and below it.
        let heights = samples.clone().map(|([_, y], _)| y);
        let mut span = top..=top + height - 1;
        if !heights.clone().any(|y| span.contains(&y)) {
            let above = heights.clone().filter(|&y| y < top).max();
            span = above.unwrap_or(top)..=heights.filter(|&y| y > top).min().unwrap_or(top);
        }
        let chosen = samples.filter(|([_, y], _)| span.contains(y));
        cells[row as usize][column as usize] = chosen.fold(0, |mask, (_, bit)| mask | 1 << bit);
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cell_has_samples_and_every_sample_is_shown() {
        for (samples, scale) in [1, 2, 4, 8, 16].into_iter().flat_map(|n| [(n, 1), (n, 2), (n, 4)])
        {
            let sampling = Sampling::new(samples, scale);
            let shown = [1, 2, 4].into_iter().filter(|&shown| shown <= scale as usize);
            for (shown, half_height) in shown.flat_map(|n| [(n, false), (n, true)]) {
                let cells = cells(sampling, shown as i32, half_height);
                let used =
                    cells[..shown << half_height as u32].iter().flat_map(|row| &row[..shown]);
                assert!(used.clone().all(|&mask| mask != 0));
                let all = used.fold(0, |all, mask| all | mask & 0xFFFF | mask >> 16);
                assert_eq!(all, (1 << sampling.samples()) - 1, "{sampling:?} {shown}");
            }
        }
    }

    #[test]
    fn an_ordered_grid_is_interpolated_between_its_rows() {
        // The right column has sample 0 at the native position and sample 2 half a row above.
        let cells = cells(Sampling::new(4, 2), 2, true);
        assert_eq!([0, 1, 2, 3].map(|row| cells[row][1]), [0b101, 1, 0b100 << 16 | 1, 0b100 << 16]);
    }

    #[test]
    fn without_samples_the_other_fields_line_is_the_mean_of_two_rows() {
        let cells = cells(Sampling::default(), 2, true);
        assert_eq!([0, 1, 2, 3].map(|row| cells[row][1]), [1, 1, 0x1_0001, 0x1_0001]);
    }
}
