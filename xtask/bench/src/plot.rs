//! Evidence found against time taken.

use std::{collections::BTreeMap, path::Path};

use anyhow::Result;
use plotters::prelude::*;

pub fn draw(path: &Path, found: &BTreeMap<String, f64>, milliseconds: &BTreeMap<String, f64>) -> Result<()> {
    let area = SVGBackend::new(path, (640, 360)).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area);
    let chart = chart.margin(20).x_label_area_size(45).y_label_area_size(55);
    let mut chart = chart.build_cartesian_2d((1.0..3000.0_f64).log_scale(), 0.0..1.0)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(("sans-serif", 15))
        .x_label_formatter(&|value| format!("{value:.0}"))
        .x_desc("Median time for one prompt, in milliseconds")
        .y_desc("Evidence before the model")
        .draw()?;
    let points = found.iter().filter_map(|(name, &share)| Some((name, (*milliseconds.get(name)?, share))));
    chart.draw_series(points.map(|(name, point)| {
        let colour = if name == "Causeway" { RGBColor(11, 110, 160) } else { RGBColor(120, 120, 120) };
        EmptyElement::at(point)
            + Circle::new((0, 0), 6, colour.filled())
            + Text::new(name.clone(), (11, -6), ("sans-serif", 17))
    }))?;
    Ok(area.present()?)
}
