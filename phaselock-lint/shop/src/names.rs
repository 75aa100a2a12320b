//! The shapes of names, and the nearest of several to a wrong one.

pub fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '\\')
}

/// Whether a text is written like `Vendor\Module\Class`.
pub fn is_class(text: &str) -> bool {
    is_identifier(text)
        && text.contains('\\')
        && text.starts_with(char::is_uppercase)
        && text.split('\\').all(|part| !part.is_empty())
}

/// Whether a text is written like `Vendor_Module`.
pub fn is_module(text: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_uppercase())
            && part.bytes().all(|c| c.is_ascii_alphanumeric())
    };
    text.split_once('_').is_some_and(|(vendor, name)| is_part(vendor) && is_part(name))
}

/// Whether a text is written like `section/group/field`.
pub fn is_setting(text: &str) -> bool {
    text.split('/').count() >= 3 && text.split('/').all(is_identifier) && !text.contains('\\')
}

/// A class's name without its namespace.
pub fn short(class: &str) -> &str {
    class.rsplit('\\').next().unwrap_or(class)
}

/// Turns `OrderId` into `order_id`, as a magic getter does.
pub fn snake(name: &str) -> String {
    let mut snake = String::new();
    for c in name.chars() {
        let starts_number = c.is_ascii_digit() && !snake.ends_with(|c: char| c.is_ascii_digit());
        snake.extend(((c.is_uppercase() || starts_number) && !snake.is_empty()).then_some('_'));
        snake.push(c.to_ascii_lowercase());
    }
    snake
}

/// Whether a text fits a pattern in which `*` stands for anything.
pub fn fits(pattern: &str, text: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == text };
    text.strip_prefix(head)
        .is_some_and(|rest| rest.char_indices().skip(1).any(|(at, _)| fits(tail, &rest[at..])))
        || text.len() > head.len() && text.starts_with(head) && tail.bytes().all(|c| c == b'*')
}

fn words(name: &str) -> Vec<String> {
    let name = if name.contains(char::is_lowercase) { snake(name) } else { name.to_lowercase() };
    name.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).map(Into::into).collect()
}

/// The candidates that are like `name`, the nearest first.
pub fn nearest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Vec<String> {
    let (lower, wanted) = (name.to_lowercase(), words(name));
    let score = |candidate: &str| {
        let own = words(candidate);
        let shared = wanted.iter().filter(|word| own.contains(word)).count();
        let overlap = 2.0 * shared as f64 / (wanted.len() + own.len()) as f64;
        if shared == 0 && name.len().abs_diff(candidate.len()) > 2 {
            return 0.0;
        }
        let spelling = strsim::normalized_levenshtein(&lower, &candidate.to_lowercase());
        spelling.max((spelling + overlap) / 2.0)
    };
    let mut scored: Vec<_> = (candidates.into_iter())
        .filter(|candidate| candidate.as_ref() != name)
        .map(|candidate| (score(candidate.as_ref()), candidate))
        .filter(|(score, _)| *score >= 0.45)
        .map(|(score, candidate)| (score, candidate.as_ref().to_owned()))
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    scored.dedup();
    scored.into_iter().take(5).map(|(_, candidate)| candidate).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_at_least_one_character() {
        assert!(fits("*_save_after", "order_save_after") && fits("cart_*", "cart_a"));
        assert!(!fits("*_save_after", "_save_after") && !fits("cart_*", "cart_"));
        assert!(fits("a_*_b_*", "a_x_b_y") && !fits("a_*_b", "a_x_c"));
    }

    #[test]
    fn only_a_like_name_is_suggested() {
        assert_eq!(nearest("getBySku", ["save", "getById", "getList"])[0], "getById");
        assert!(nearest("flush", ["getById", "save"]).is_empty());
    }
}
