//! Lines up rows of text.

pub fn render<const N: usize>(rows: &[[String; N]]) -> String {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).filter(|&(_, width)| width > 0);
        let line: String = cells.map(|(cell, width)| format!("  {cell:width$}")).collect();
        format!("{}\n", line.trim_end())
    };
    rows.iter().map(line).collect()
}
