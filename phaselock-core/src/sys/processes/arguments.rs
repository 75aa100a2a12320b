//! Decodes another process's arguments, as macOS and Windows hand them over.

/// macOS gives a count, the program's path, padding, the arguments and then the environment.
#[cfg(any(test, target_os = "macos"))]
pub fn from_macos(block: &[u8]) -> Vec<String> {
    let Some((count, rest)) = block.split_first_chunk() else { return Vec::new() };
    let words = rest.split(|byte| *byte == 0).skip(1).skip_while(|word| word.is_empty());
    words.take(u32::from_ne_bytes(*count) as usize).map(crate::text::name_of).collect()
}

/// Windows gives one line. Only the paths in it matter, so they get `/` and lower case.
#[cfg(any(test, windows))]
pub fn from_windows(line: &str) -> Vec<String> {
    let mut is_quoted = false;
    let words = line.split(|letter| {
        is_quoted ^= letter == '"';
        letter == ' ' && !is_quoted
    });
    let tidy = |word: &str| word.replace('"', "").replace('\\', "/").to_lowercase();
    words.filter(|word| !word.is_empty()).map(tidy).collect()
}

#[cfg(test)]
mod tests {
    use super::{from_macos, from_windows};

    #[test]
    fn macos_arguments_end_before_the_environment() {
        let block = [&2u32.to_ne_bytes()[..], b"/bin/node\0\0\0node\0/my tools/cli.js\0A=1\0"];
        assert_eq!(from_macos(&block.concat()), ["node", "/my tools/cli.js"]);
        assert!(from_macos(&[1]).is_empty());
    }

    #[test]
    fn a_quoted_windows_path_is_one_word() {
        let words = from_windows(r#""C:\Program Files\node.EXE"  C:\claude-code\cli.js"#);
        assert_eq!(words, ["c:/program files/node.exe", "c:/claude-code/cli.js"]);
    }
}
