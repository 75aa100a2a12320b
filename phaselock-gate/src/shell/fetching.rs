//! Requests that cannot change a file: by `curl`, and by `gh api`.

use super::{Effect, among, arguments::Arguments, walk::Walker};

const CURL_FLAGS: &str = "-s -S -f -L -i -I -v -k -g -G -N -4 -6 -q -# --silent --show-error \
    --fail --fail-with-body --location --include --head --verbose --insecure --globoff --get \
    --no-buffer --compressed --ipv4 --ipv6 --http1.1 --http2 --no-progress-meter \
    --retry-connrefused --retry-all-errors";
const CURL_VALUED: &str = "-o -D -H -X -u -A -e -m -w -r -b --output --dump-header --header \
    --request --user --user-agent --referer --max-time --write-out --range --cookie --url \
    --connect-timeout --retry --retry-delay --retry-max-time --max-redirs --resolve --noproxy";
/// Options that send something. They are listed so that their values are not read as options.
const CURL_SENDING: &str = "-d -F -T --data --data-raw --data-binary --data-urlencode --json";

impl Walker<'_> {
    /// Records the files that `curl` saves. Returns whether it only fetches and prints.
    pub fn curl(&mut self, words: &[String]) -> bool {
        let arguments = Arguments::parse(words, &format!("{CURL_VALUED} {CURL_SENDING}"));
        let saved = arguments.exactly("-o -D --output --dump-header").filter(|file| *file != "-");
        let mut only_prints = true;
        for file in saved {
            self.write(file, Effect::Edit);
            only_prints &= file == "/dev/null";
        }
        // Other protocols can change things, and a bare host's name may choose one.
        let is_web = |url: &String| {
            ["http://", "https://", "localhost", "127.0.0.1"].iter().any(|it| url.starts_with(it))
        };
        only_prints
            && !self.has_exports
            && arguments.has_only(&[CURL_FLAGS, CURL_VALUED])
            && arguments.exactly("-X --request").all(|method| among(method, "GET HEAD OPTIONS"))
            && arguments.operands.iter().chain(arguments.exactly("--url")).all(is_web)
            // The format can name a file to write to, and can itself come from a file.
            && arguments
                .exactly("-w --write-out")
                .all(|format| !format.starts_with('@') && !format.contains("%output"))
    }
}

/// Whether `gh api` with these arguments only fetches, or posts a comment. Any other request could
/// change a file of the repository on GitHub.
pub(super) fn api_leaves_files_alone(words: &[String]) -> bool {
    let valued = "-X -H -q -t -f -F --method --header --jq --template --raw-field --field";
    let arguments = Arguments::parse(words, valued);
    let mut fields = arguments.exactly("-f -F --raw-field --field");
    let is_question = if arguments.operands == ["graphql"] {
        fields.all(|field| !field.contains("mutation") && !field.contains("=@"))
    } else {
        // A field makes the request a POST, unless a method is named.
        fields.next().is_none() || arguments.exactly("-X --method").next().is_some()
    };
    let is_fetch = is_question && arguments.exactly("-X --method").all(|method| method == "GET");
    let is_comment = matches!(&arguments.operands[..], [endpoint] if is_for_comments(endpoint))
        && arguments.exactly("-X --method").all(|method| among(method, "POST PATCH"));
    (is_fetch || is_comment)
        && arguments.has_only(&[valued, "-i --include --paginate --slurp --silent"])
}

/// Whether it is an endpoint such as `repos/OWNER/NAME/pulls/7/comments/8/replies`.
fn is_for_comments(endpoint: &str) -> bool {
    let parts = endpoint.trim_start_matches('/').split('/');
    let words = parts.enumerate().filter(|(n, part)| *n < 3 || part.parse::<u64>().is_err());
    !endpoint.contains("..")
        && matches!(
            words.map(|(_, part)| part).collect::<Vec<_>>()[..],
            ["repos", _, _, "pulls" | "issues", "comments"]
                | ["repos", _, _, "pulls", "comments", "replies"]
        )
}
