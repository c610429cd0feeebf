//! Results as a table or JSON lines, beside another renderer's.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

use crate::{content, terminal};

/// One dump in one configuration, with the keys of `--json`.
pub type Row = Map<String, Value>;

/// The figures that a table shows if its rows have them, with their decimals.
const COLUMNS: &[(&str, usize)] = &[
    ("wall_ms", 3),
    ("cpu_ms", 3),
    ("gpu_ms", 3),
    ("shading_ms", 3),
    ("dispatches", 1),
    ("barriers", 1),
    ("device_mib", 0),
    ("first_frame_ms", 1),
    ("wall_ratio", 2),
    ("cpu_ratio", 2),
    ("gpu_ratio", 2),
    ("frames", 0),
    ("early_wall_ms", 3),
    ("late_wall_ms", 3),
    ("early_resident_mib", 1),
    ("late_resident_mib", 1),
    ("early_device_mib", 0),
    ("late_device_mib", 0),
];
/// The figures that are compared, and the keys of their ratios.
const RATIOS: [(&str, &str); 3] =
    [("wall_ms", "wall_ratio"), ("cpu_ms", "cpu_ratio"), ("gpu_ms", "gpu_ratio")];

fn number(row: &Row, key: &str) -> Option<f64> {
    row.get(key)?.as_f64()
}

/// The dump's name, the sample rate and the scale.
fn identity(row: &Row) -> Option<(String, f64, f64)> {
    let name = row.get("dump").or(row.get("name"))?.as_str()?;
    Some((
        content::name(Path::new(name)),
        number(row, "ssaa")?,
        number(row, "scale").unwrap_or(1.0),
    ))
}

/// Another renderer's results.
pub struct Rival(Vec<Row>);

impl Rival {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || Self::parse(&std::fs::read_to_string(path)?);
        read().with_context(|| format!("cannot read the results in {path:?}"))
    }

    /// JSON lines, or tab-separated values under a line of keys.
    fn parse(text: &str) -> Result<Self> {
        let (mut rows, mut keys) = (Vec::new(), None);
        for (line, index) in text.trim_start_matches('\u{FEFF}').lines().zip(1..) {
            let cells = || line.split('\t').map(|cell| cell.trim().trim_matches('"'));
            let value = |key: &str, cell: &str| match cell.parse::<f64>() {
                Ok(number) if !matches!(key, "dump" | "name") => number.into(),
                _ => cell.into(),
            };
            let row: Row = match (line.trim().chars().next(), &keys) {
                (None | Some('#'), _) => continue,
                (Some('{'), _) => serde_json::from_str(line).context(format!("line {index}"))?,
                (_, None) => {
                    keys = Some(cells().map(str::to_lowercase).collect::<Vec<_>>());
                    continue;
                }
                (_, Some(keys)) => keys
                    .iter()
                    .zip(cells())
                    .map(|(key, cell)| (key.clone(), value(key, cell)))
                    .collect(),
            };
            if identity(&row).is_none() || number(&row, "wall_ms").is_none() {
                bail!("line {index} needs a dump or name, and numbers for ssaa and wall_ms");
            }
            rows.push(row);
        }
        ensure!(!rows.is_empty(), "there are none");
        Ok(Self(rows))
    }

    /// Adds to `row` the rival's time over ours, for each figure that both have.
    pub fn compare(&self, row: &mut Row) {
        let ours = identity(row);
        let Some(theirs) = self.0.iter().rfind(|theirs| identity(theirs) == ours) else { return };
        for (key, ratio) in RATIOS {
            if let (Some(theirs), Some(ours)) = (number(theirs, key), number(row, key)) {
                row.insert(ratio.into(), rounded(theirs / ours));
            }
        }
    }
}

/// A figure to five decimals, or null if it is not finite.
pub fn rounded(figure: f64) -> Value {
    ((figure * 1e5).round() / 1e5).into()
}

/// A table for each configuration, ending in its geometric means.
pub fn tables(rows: &[Row]) -> String {
    let configuration = |row: &Row| identity(row).map(|(_, ssaa, scale)| (ssaa, scale));
    let mut sorted: Vec<_> = rows.iter().collect();
    sorted.sort_by_key(|row| configuration(row).map(|(ssaa, scale)| (ssaa as u32, scale as u32)));
    let groups = sorted.chunk_by(|a, b| configuration(a) == configuration(b));
    groups.map(table).collect::<Vec<_>>().join("\n")
}

fn table(rows: &[&Row]) -> String {
    let text = |row: &Row, key| terminal::plain(row[key].as_str().unwrap_or_default());
    let mut names = vec!["dump".to_owned()];
    names.extend(rows.iter().map(|row| text(row, "dump")));
    names.push("geometric mean".into());
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    let mut lines: Vec<_> = names.iter().map(|name| format!("{name:width$}")).collect();

    for &(key, decimals) in COLUMNS {
        if !rows.iter().any(|row| row.contains_key(key)) {
            continue;
        }
        let mut figures: Vec<_> = rows.iter().map(|row| number(row, key)).collect();
        figures.push(geometric_mean(figures.iter().flatten().copied()));
        let cell = |figure: Option<f64>| figure.map_or("-".into(), |n| format!("{n:.decimals$}"));
        let cells = std::iter::once(key.to_owned()).chain(figures.into_iter().map(cell));
        for (line, cell) in lines.iter_mut().zip(cells) {
            *line += &format!("  {cell:>width$}", width = key.len().max(8));
        }
    }
    let (first, lines) = (rows[0], lines.join("\n"));
    format!("{}x, scale {}, on {}\n{lines}\n", first["ssaa"], first["scale"], text(first, "device"))
}

/// The geometric mean of the figures above zero.
fn geometric_mean(figures: impl Iterator<Item = f64>) -> Option<f64> {
    let logarithms: Vec<_> = figures.filter(|&figure| figure > 0.0).map(f64::ln).collect();
    let mean = logarithms.iter().sum::<f64>() / logarithms.len() as f64;
    Some(mean.exp()).filter(|mean| mean.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ratios_come_from_either_format_and_end_in_a_geometric_mean() {
        let tsv =
            "\u{FEFF}name\tssaa\tscale\twall_ms\r\na\t4\t1\t2\r\na\t8\t1\t9\r\n7\t4\t1\t8\r\n";
        let json = r#"{"dump": "dumps/a.GS.zst", "ssaa": 4, "scale": 1, "wall_ms": 2.0}
            {"dump": "7.gs", "ssaa": 4, "scale": 1, "wall_ms": 8.0}"#;
        for text in [tsv, json] {
            let rows = ["a", "7"].map(|dump| {
                let row = serde_json::json!(
                    {"dump": dump, "device": "GPU", "ssaa": 4, "scale": 1, "wall_ms": 1.0}
                );
                let mut row = row.as_object().unwrap().clone();
                Rival::parse(text).unwrap().compare(&mut row);
                row
            });
            assert_eq!([&rows[0]["wall_ratio"], &rows[1]["wall_ratio"]], [2.0, 8.0]);
            assert!(tables(&rows).ends_with(" 4.00\n"), "{}", tables(&rows));
        }
        assert!(Rival::parse("name\tssaa\twall_ms\na\t1\t1,5\n").is_err());
    }
}
