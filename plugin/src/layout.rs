//! Places the cards of a connected graph in rows, causes above their effects.

use std::collections::{BTreeSet, HashMap};

use causeway_core::text;
use causeway_wire::{Drawing, DrawnWeb, Layout, Point, Web, Webs};
use rust_sugiyama::{configure::Config, from_vertices_and_edges};

/// In CSS pixels.
const CARD_WIDTH: f64 = 248.0;
const CARD_FRAME: f64 = 52.0;
const LINE_HEIGHT: f64 = 20.0;
/// What surely fits on a line of a card, in English characters, where a Chinese one takes two.
const LINE_LENGTH: usize = 26;
const MOST_LINES: usize = 24;
const SPACING: f64 = 44.0;

/// The centre of each vertex, with the top row at 0.
fn place(widths: &[f64], height: f64, edges: &BTreeSet<(usize, usize)>) -> Vec<Point> {
    let vertices: Vec<_> = (0..).zip(widths).map(|(id, &width)| (id, (width, height))).collect();
    let edges: Vec<_> = edges.iter().map(|&(from, to)| (from as u32, to as u32)).collect();
    let config = Config { vertex_spacing: SPACING, ..Config::default() };
    let mut centres = vec![(0.0, 0.0); widths.len()];
    for (id, centre) in
        from_vertices_and_edges(&vertices, &edges, &config).into_iter().flat_map(|(centres, ..)| centres)
    {
        centres[id] = centre;
    }
    centres
}

pub(crate) fn drawn(Webs { webs, more, next }: Webs) -> Drawing {
    let draw = |web: Web| {
        let place = |id| web.facts.iter().position(|fact| fact.id == id).expect("a web holds both ends of its links");
        let edges: Vec<_> = web.links.iter().map(|link| (place(link.from), place(link.to))).collect();
        let length = |words: &str| words.chars().map(|c| 1 + usize::from(text::is_unspaced(c))).sum::<usize>();
        let lines = web.facts.iter().map(|fact| length(&fact.text).div_ceil(LINE_LENGTH)).max().unwrap_or(1);
        DrawnWeb {
            layout: lay_out(web.facts.len(), CARD_FRAME + LINE_HEIGHT * lines.min(MOST_LINES) as f64, &edges),
            web,
        }
    };
    Drawing { webs: webs.into_iter().map(draw).collect(), more, next }
}

fn lay_out(cards: usize, height: f64, edges: &[(usize, usize)]) -> Layout {
    let mut pairs = BTreeSet::new();
    for &(from, to) in edges {
        if !pairs.contains(&(to, from)) {
            pairs.insert((from, to));
        }
    }
    // The library leaves room for an edge that skips rows, but does not say where. So a first pass finds the
    // rows, and a second has a vertex of our own at each crossing.
    let mut widths = vec![CARD_WIDTH; cards];
    let rows: Vec<_> =
        place(&widths, height, &pairs).iter().map(|(_, y)| (y / (height + SPACING)).round() as usize).collect();
    let (mut steps, mut crossings) = (BTreeSet::new(), HashMap::new());
    for (from, to) in pairs {
        let (upper, lower) = if rows[from] <= rows[to] { (from, to) } else { (to, from) };
        let between = widths.len()..widths.len() + (rows[lower] - rows[upper]).saturating_sub(1);
        widths.resize(between.end, 1.0);
        let path: Vec<_> = [upper].into_iter().chain(between.clone()).chain([lower]).collect();
        steps.extend(path.windows(2).map(|step| (step[0], step[1])));
        crossings.insert((upper, lower), Vec::from_iter(between.clone()));
        crossings.insert((lower, upper), Vec::from_iter(between.rev()));
    }
    let centres = place(&widths, height, &steps);
    let left = centres.iter().zip(&widths).map(|((x, _), width)| x - width / 2.0).fold(f64::INFINITY, f64::min);
    let centres: Vec<_> = centres.iter().map(|(x, y)| (x - left, y + height / 2.0)).collect();
    Layout {
        width: centres.iter().zip(&widths).map(|((x, _), width)| x + width / 2.0).fold(0.0, f64::max),
        height: centres.iter().map(|(_, y)| y + height / 2.0).fold(0.0, f64::max),
        card: (CARD_WIDTH, height),
        cards: centres[..cards].to_vec(),
        bends: edges.iter().map(|edge| crossings[edge].iter().map(|&crossing| centres[crossing]).collect()).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_stands_above_its_effect_and_a_long_edge_goes_round() {
        let layout = lay_out(3, 96.0, &[(2, 1), (1, 0), (2, 0)]);
        assert!(layout.cards[2].1 < layout.cards[1].1 && layout.cards[1].1 < layout.cards[0].1);
        let [(x, y)] = layout.bends[2][..] else { panic!("{layout:?}") };
        assert!(y == layout.cards[1].1 && (x - layout.cards[1].0).abs() > CARD_WIDTH / 2.0);
    }

    #[test]
    fn cards_never_overlap_even_with_cycles_and_repeated_edges() {
        let mut random = fastrand::Rng::with_seed(5);
        for cards in (2..=60).chain(2..20).chain(2..20) {
            let mut edges: Vec<_> = (1..cards).map(|card| (random.usize(..card), card)).collect();
            edges.extend(
                (0..cards / 3 + 1)
                    .map(|_| (random.usize(..cards), random.usize(..cards)))
                    .filter(|(from, to)| from != to),
            );
            let layout = lay_out(cards, 96.0, &edges);
            for (place, (x, y)) in layout.cards.iter().enumerate() {
                assert!((0.0..=layout.width).contains(x) && (0.0..=layout.height).contains(y), "{edges:?}");
                assert!(
                    layout.cards[..place]
                        .iter()
                        .all(|other| (other.0 - x).abs() >= CARD_WIDTH || (other.1 - y).abs() >= 96.0),
                    "{edges:?}"
                );
            }
        }
    }
}
