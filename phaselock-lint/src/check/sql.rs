//! Finds SQL statements of given kinds in what a database client is told to run.

/// The text of `--execute=TEXT` or `-eTEXT`; any other word as it is.
pub(super) fn without_option(word: &str) -> &str {
    let long =
        word.split_once('=').filter(|(name, _)| name.starts_with("--") && !name.contains(' '));
    long.map(|(_, text)| text).or(word.strip_prefix("-e")).unwrap_or(word)
}

/// The statements that start with one of `kinds`. `ALTER … DROP` counts as `DROP`, and `WITH` as
/// the statement that it leads to.
pub(super) fn statements(text: &str, kinds: &[String]) -> Vec<String> {
    let is_kind = |word: &str| kinds.iter().any(|kind| kind.eq_ignore_ascii_case(word));
    let is_wanted = |code: &str| {
        let words = code.split(|c: char| !c.is_alphanumeric() && !"_?\0".contains(c));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let mut later = words.windows(2).filter(|pair| is_kind(pair[1]));
        match words[..] {
            ["alter", ..] => later.any(|pair| pair[0] != "on"),
            ["with", ..] => later.any(|pair| !["for", "key"].contains(&pair[0])),
            [first, _, ..] => is_kind(first),
            _ => false,
        }
    };
    let wanted = split(text).into_iter().filter(|(_, code)| is_wanted(code));
    wanted.map(|(text, _)| text.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

/// Each statement without its comments: as written, and in lower case with `?` for quoted text.
fn split(text: &str) -> Vec<(String, String)> {
    let (mut all, mut written, mut code, mut rest) =
        (Vec::new(), String::new(), String::new(), text);
    while let Some(first) = rest.chars().next() {
        let through = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let is_dashes = rest.strip_prefix("--").is_some_and(|t| t.starts_with(char::is_whitespace));
        let (length, as_code) = match first {
            // MySQL runs what a comment of this form holds.
            '/' if rest.starts_with("/*!") => {
                (3 + rest[3..].bytes().take_while(u8::is_ascii_digit).count(), None)
            }
            '/' if rest.starts_with("/*") => (through("*/"), None),
            _ if first == '#' || is_dashes => (through("\n"), None),
            '\'' | '"' | '`' => (quoted_length(rest, first), Some('?')),
            _ => (first.len_utf8(), Some(first.to_ascii_lowercase())),
        };
        if first == ';' {
            all.push((std::mem::take(&mut written), std::mem::take(&mut code)));
        } else {
            written += as_code.map_or(" ", |_| &rest[..length]);
            code.push(as_code.unwrap_or(' '));
            code.extend((as_code == Some('?')).then_some(' '));
        }
        rest = &rest[length..];
    }
    all.push((written, code));
    all
}

fn quoted_length(text: &str, quote: char) -> usize {
    let mut chars = text.char_indices().skip(1);
    while let Some((at, c)) = chars.next() {
        if c == quote {
            return at + 1;
        } else if c == '\\' {
            chars.next();
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_statement_counts_and_not_a_word_in_one() {
        let kinds = ["DROP", "DELETE", "UPDATE"].map(str::to_owned);
        for (text, expected) in [
            ("select 1;\n-- tidy\n drop  table `a`;", &["drop table `a`"][..]),
            ("/*!50001 DROP VIEW a*/", &["DROP VIEW a*/"]),
            ("ALTER TABLE a DROP COLUMN b", &["ALTER TABLE a DROP COLUMN b"]),
            ("WITH o AS (SELECT 1) DELETE FROM a", &["WITH o AS (SELECT 1) DELETE FROM a"]),
            ("ALTER TABLE a ADD FOREIGN KEY (b) REFERENCES c (d) ON DELETE CASCADE", &[]),
            (r"SELECT updated_at FROM a WHERE b = 'it\'s; DROP TABLE a' FOR UPDATE", &[]),
            ("EXPLAIN DELETE FROM a /* ; DROP TABLE a */", &[]),
            ("update", &[]),
        ] {
            assert_eq!(statements(text, &kinds), expected, "{text}");
        }
    }
}
