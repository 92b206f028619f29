//! The results as an SVG bar chart: our time as a fraction of the peer's, in a panel for each set of benchmarks.

use super::table::geometric_mean;
use super::{Plan, Row};

const PANEL: f64 = 290.0;
const NAMES: f64 = 95.0;
/// For the number after a bar.
const LABEL: f64 = 35.0;
const TOP: f64 = 72.0;
const BAR: f64 = 11.0;
const ROW: f64 = 15.0;

/// Shows each set's first spelling.
pub fn chart(sets: &[(Plan, Vec<Row>)]) -> String {
    let ratios = sets.iter().flat_map(|(_, rows)| rows).filter_map(|row| row.ratio(0).ok());
    let scale = (PANEL - NAMES - LABEL) / ratios.fold(1.2, f64::max);
    let longest = sets.iter().map(|(_, rows)| rows.len()).max().unwrap_or(0);
    let peer = sets.first().map_or("", |(plan, _)| plan.peer_name());
    let title =
        text(10.0, 20.0, "font-size='14' font-weight='bold'", &format!("Time relative to {peer} (shorter is faster)"));
    let panels = sets.iter().enumerate().map(|(at, (plan, rows))| panel(plan, rows, PANEL * at as f64 + NAMES, scale));
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' font-family='sans-serif' font-size='10'>\n\
         <rect width='100%' height='100%' fill='white'/>\n{title}{}</svg>\n",
        PANEL * sets.len() as f64,
        TOP + ROW * (longest + 1) as f64,
        panels.collect::<String>()
    )
}

fn panel(plan: &Plan, rows: &[Row], left: f64, scale: f64) -> String {
    let mean = geometric_mean(rows, 0).map(|mean| format!(": mean {mean:.2}")).unwrap_or_default();
    let name = plan.sources.file_name().unwrap_or_default().display();
    let mut shapes = text(left, 45.0, "font-size='12' font-weight='bold'", &format!("{name}{mean}"));
    let (parity, bottom) = (left + scale, TOP + ROW * rows.len() as f64);
    shapes += &format!("<path d='M{parity:.1} {}V{bottom}' stroke='#bbb' stroke-dasharray='4 3'/>\n", TOP - 6.0);
    shapes += &text(parity, TOP - 10.0, "text-anchor='middle'", plan.peer_name());
    for (index, row) in rows.iter().enumerate() {
        let y = TOP + ROW * index as f64;
        let (length, label) =
            row.ratio(0).map_or_else(|problem| (0.0, problem), |ratio| (ratio * scale, format!("{ratio:.2}")));
        shapes += &text(left - 6.0, y + BAR - 2.0, "text-anchor='end' font-size='11'", &row.name);
        shapes += &format!("<rect x='{left}' y='{y}' width='{length:.1}' height='{BAR}' fill='#1f6fb2'/>\n");
        shapes += &text(left + length + 4.0, y + BAR - 2.0, "", &label);
    }
    shapes
}

fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;");
    format!("<text x='{x:.1}' y='{y:.1}' {attributes}>{content}</text>\n")
}
