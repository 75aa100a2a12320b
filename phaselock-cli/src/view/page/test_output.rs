//! A test run's output, in the eight basic colours of a terminal.

use anstream::adapter::WinconBytes;
use anstyle::{Ansi256Color, Color, Effects, Style};
use maud::{Markup, html};
use phaselock_core::{Review, TestRun};

const LINES_UNFOLDED: usize = 5;

/// The nearest basic colour, whose three bits are red, green and blue.
fn basic(colour: Color) -> u8 {
    let of_channels = |[red, green, blue]: [u8; 3]| {
        let is_lit = |channel: u8| u8::from(channel > red.max(green).max(blue) / 2);
        is_lit(red) | is_lit(green) << 1 | is_lit(blue) << 2
    };
    match colour {
        Color::Ansi(named) => Ansi256Color::from_ansi(named).0 % 8,
        Color::Ansi256(Ansi256Color(named @ ..16)) => named % 8,
        Color::Ansi256(Ansi256Color(232..)) => 7,
        Color::Ansi256(Ansi256Color(cube)) => of_channels([36, 6, 1].map(|n| (cube - 16) / n % 6)),
        Color::Rgb(rgb) => of_channels([rgb.0, rgb.1, rgb.2]),
    }
}

/// Text on a background gets its colour from the style sheet, so that no pair can hide it.
fn classes(style: Style) -> Option<String> {
    let background = style.get_bg_color().map(|colour| format!("lit ansi-{}", basic(colour)));
    let colour =
        background.or(style.get_fg_color().map(|colour| format!("ansi-{}", basic(colour))));
    let bold = style.get_effects().contains(Effects::BOLD).then(|| "bold".to_owned());
    colour.into_iter().chain(bold).reduce(|all, next| format!("{all} {next}"))
}

fn coloured(test: &TestRun) -> Markup {
    let output = if test.coloured.is_empty() { &test.output } else { &test.coloured };
    let pieces: Vec<_> = WinconBytes::new().extract_next(output.as_bytes()).collect();
    html! { @for (style, text) in pieces { span class=[classes(style)] { (text) } } }
}

/// Long output starts folded, with its last line in view.
pub fn of(review: &Review) -> Markup {
    html! {
        @if let Some(test) = &review.evidence.test {
            details.terminal open[test.output.lines().count() <= LINES_UNFOLDED] {
                summary {
                    span.command { "$ " (test.command) }
                    span.last-line { (test.output.lines().last().unwrap_or_default()) }
                }
                pre tabindex="0" role="group" aria-label="Test output" { (coloured(test)) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use anstyle::{Ansi256Color, AnsiColor, RgbColor};

    #[test]
    fn every_way_of_saying_green_gives_green() {
        let greens =
            [AnsiColor::BrightGreen.into(), Ansi256Color(34).into(), RgbColor(20, 200, 60).into()];
        assert_eq!(greens.map(super::basic), [2, 2, 2]);
    }
}
