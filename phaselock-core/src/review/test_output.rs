//! What a test runner printed, without the codes that it meant for a terminal.

use anstream::adapter::WinconBytes;

const LONGEST_OUTPUT: usize = 4000;

/// The end of the output: once as plain text, and once with its colours and no other code.
pub fn tidy(output: &str) -> (String, String) {
    // A progress bar redraws its line after a carriage return, and only the last drawing stays.
    let lines = output.lines().map(|line| line.trim_end_matches('\r').rsplit('\r').next());
    let drawn = Vec::from_iter(lines.flatten()).join("\n");
    let pieces: Vec<_> = WinconBytes::new().extract_next(drawn.trim().as_bytes()).collect();
    let length: usize = pieces.iter().map(|(_, text)| text.len()).sum();
    let mut to_skip = length.saturating_sub(LONGEST_OUTPUT);
    let (mut plain, mut coloured) = (String::new(), String::new());
    for (style, text) in &pieces {
        let kept = &text[text.ceil_char_boundary(to_skip)..];
        to_skip = to_skip.saturating_sub(text.len());
        if !kept.is_empty() {
            plain += kept;
            coloured += &format!("{style}{kept}{style:#}");
        }
    }
    (plain.trim().to_owned(), coloured)
}

#[cfg(test)]
mod tests {
    use super::{LONGEST_OUTPUT, tidy};

    #[test]
    fn colours_are_kept_apart_and_every_other_code_is_dropped() {
        let (plain, coloured) = tidy("\x1b[2J10%\r\x1b]0;title\x07\x1b[32mOK\x1b[0m (3)\r\n");
        assert_eq!((&*plain, &*coloured), ("OK (3)", "\x1b[32mOK\x1b[0m (3)"));
    }

    #[test]
    fn long_output_is_cut_between_codes_and_characters() {
        let (plain, coloured) = tidy(&"\x1b[31mé\x1b[0m.".repeat(5000));
        assert!(plain.len() <= LONGEST_OUTPUT && plain.ends_with("é.é."));
        assert_eq!(coloured.replace("\x1b[31m", "").replace("\x1b[0m", ""), plain);
    }
}
