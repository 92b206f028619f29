//! The results as a Markdown table, which reads well in a terminal too.

use super::{Measurement, Plan, Row};

/// It measures transfers, where the other rows measure kernels, and so would flatter their mean.
const TRANSFER_ROW: &str = "roundtrip";

pub fn table(plan: &Plan, rows: &[Row]) -> String {
    let peer = plan.peer_name();
    let mut heading = vec!["Program".to_owned(), format!("{peer} (ms)"), "Ceiling (ms)".to_owned()];
    let without = rows.iter().find(|row| row.name == TRANSFER_ROW).map(|row| format!(", without {}", row.name));
    let mut means = vec![format!("geometric mean{}", without.unwrap_or_default()), String::new(), String::new()];
    for (index, spelling) in plan.spellings.iter().enumerate() {
        heading.extend([format!("`{spelling}` (ms)"), format!("/ {peer}")]);
        means.extend([String::new(), geometric_mean(rows, index).map(|mean| format!("{mean:.2}")).unwrap_or_default()]);
    }
    let lines: Vec<_> = [heading].into_iter().chain(rows.iter().map(cells)).chain([means]).collect();
    markdown(&lines)
}

/// The first line is the heading.
pub fn markdown(lines: &[Vec<String>]) -> String {
    let widths: Vec<_> =
        (0..lines[0].len()).map(|column| lines.iter().map(|line| line[column].len()).fold(0, usize::max)).collect();
    let print = |line: &[String]| {
        line.iter().zip(&widths).map(|(cell, width)| format!("| {cell:width$} ")).collect::<String>() + "|\n"
    };
    let rule: Vec<_> = widths.iter().map(|&width| "-".repeat(width)).collect();
    print(&lines[0]) + &print(&rule) + &lines[1..].iter().map(|line| print(line)).collect::<String>()
}

fn cells(row: &Row) -> Vec<String> {
    let time =
        |measurement: Option<Measurement>| measurement.map(|it| format!("{:.3}", it.milliseconds)).unwrap_or_default();
    let mut cells = vec![row.name.clone(), time(row.peer), time(row.ceiling)];
    for (index, ours) in row.ours.iter().enumerate() {
        cells.extend([
            time(ours.clone().ok()),
            row.ratio(index).map_or_else(|problem| problem, |ratio| format!("{ratio:.2}")),
        ]);
    }
    cells
}

/// `None` if a row failed.
pub fn geometric_mean(rows: &[Row], spelling: usize) -> Option<f64> {
    let counted = rows.iter().filter(|row| row.name != TRANSFER_ROW);
    let logarithms = counted.map(|row| row.ratio(spelling).ok().map(f64::ln)).collect::<Option<Vec<_>>>()?;
    (!logarithms.is_empty()).then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
}
