//! Splits PowerShell into words, operators and nested groups.

use crate::shell::{DEEPEST_NESTING, UNKNOWN, among};

/// Words that a bracket may follow without calling a method.
const BEFORE_BRACKETS: &str = "if elseif foreach while ! -not [math]::round";
/// Methods that change nothing, whatever they are called on. A file has a `Replace`.
const PURE_METHODS: &str = "trim trimstart trimend tostring tolower toupper split substring \
    contains startswith endswith indexof padleft padright";

pub(super) enum Token {
    Word(Word),
    /// `( )`, `$( )` or `@( )`.
    Group(Vec<Token>),
    /// `{ }`.
    Block(Vec<Token>),
    /// `@{ }`.
    Table(Vec<Token>),
    /// A property or an index of what stands before it.
    Member,
    Comma,
    Equals,
    Pipe,
    /// `;`, a new line or `&&`.
    End,
    /// `||`.
    Otherwise,
    /// `&`.
    Call,
    /// A redirection to the file that follows.
    Redirect,
    /// Something that may do anything, such as a method's call.
    Opaque,
}

#[derive(Default)]
pub(super) struct Word {
    pub pieces: Vec<Piece>,
    pub is_quoted: bool,
}

pub(super) enum Piece {
    Text(String),
    /// A variable's name, in lower case.
    Variable(String),
    Code(Vec<Token>),
}

pub(super) enum Fault {
    Syntax,
    TooDeep,
}

impl Word {
    fn push(&mut self, c: char) {
        match self.pieces.last_mut() {
            Some(Piece::Text(text)) => text.push(c),
            _ => self.pieces.push(Piece::Text(c.into())),
        }
    }
}

impl Token {
    /// The text of a word that has neither quotes around it nor variables.
    pub fn bare(&self) -> Option<&str> {
        match self {
            Self::Word(Word { pieces, is_quoted: false }) => match &pieces[..] {
                [Piece::Text(text)] => Some(text),
                _ => None,
            },
            _ => None,
        }
    }

    /// The name of a variable that stands alone.
    pub fn variable(&self) -> Option<&str> {
        match self {
            Self::Word(Word { pieces, is_quoted: false }) => match &pieces[..] {
                [Piece::Variable(name)] => Some(name),
                _ => None,
            },
            _ => None,
        }
    }
}

// PowerShell takes typographic quotes and dashes for plain ones.
const SINGLE: [char; 5] = ['\'', '‘', '’', '‚', '‛'];
const DOUBLE: [char; 4] = ['"', '“', '”', '„'];
const DASHES: [char; 3] = ['–', '—', '―'];

pub(super) fn split(source: &str) -> Result<Vec<Token>, Fault> {
    let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    Reader { rest: &source, depth: 0 }.tokens(None)
}

struct Reader<'a> {
    rest: &'a str,
    depth: usize,
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<char, Fault> {
        let c = self.rest.chars().next().ok_or(Fault::Syntax)?;
        self.rest = &self.rest[c.len_utf8()..];
        Ok(c)
    }

    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) =
            self.rest.split_at(self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len()));
        taken
    }

    fn take_past(&mut self, end: &str) -> Result<&'a str, Fault> {
        let taken;
        (taken, self.rest) = self.rest.split_once(end).ok_or(Fault::Syntax)?;
        Ok(taken)
    }

    fn nested(&mut self, closer: &str) -> Result<Vec<Token>, Fault> {
        if self.depth >= DEEPEST_NESTING {
            return Err(Fault::TooDeep);
        }
        self.depth += 1;
        let tokens = self.tokens(Some(closer));
        self.depth -= 1;
        tokens
    }

    fn tokens(&mut self, closer: Option<&str>) -> Result<Vec<Token>, Fault> {
        let mut tokens = Vec::new();
        loop {
            self.take_while(|c| c.is_whitespace() && c != '\n');
            if closer.map_or(self.rest.is_empty(), |closer| self.eat(closer)) {
                return Ok(tokens);
            }
            let goes_on = matches!(tokens.last(), Some(Token::Pipe | Token::Comma | Token::Equals));
            if self.eat("<#") {
                self.take_past("#>")?;
            } else if self.eat("#") {
                let comment = self.take_while(|c| c != '\n').to_lowercase();
                tokens.extend(comment.starts_with("requires").then_some(Token::Opaque));
            } else if !(self.eat("`\n") || (goes_on && self.eat("\n")) || self.eat_merge()) {
                self.token(&mut tokens)?;
            }
        }
    }

    /// Skips `2>&1` and its like, which write no file.
    fn eat_merge(&mut self) -> bool {
        ["2>&1", "*>&1", "3>&1", "4>&1", "5>&1", "6>&1"].iter().any(|merge| self.eat(merge))
    }

    fn token(&mut self, tokens: &mut Vec<Token>) -> Result<(), Fault> {
        let stream = self.rest.strip_prefix(['1', '2', '3', '4', '5', '6', '*']);
        self.rest = stream.filter(|rest| rest.starts_with('>')).unwrap_or(self.rest);
        let token = match () {
            () if self.eat(">>") || self.eat(">") => Token::Redirect,
            () if self.eat("&&") || self.eat(";") || self.eat("\n") => Token::End,
            () if self.eat("||") => Token::Otherwise,
            () if self.eat("|") => Token::Pipe,
            () if self.eat("&") => Token::Call,
            () if self.eat(",") => Token::Comma,
            () if self.eat("=") => Token::Equals,
            () if self.eat("(") || self.eat("$(") || self.eat("@(") => {
                Token::Group(self.nested(")")?)
            }
            () if self.eat("{") => Token::Block(self.nested("}")?),
            () if self.eat("@{") => Token::Table(self.nested("}")?),
            () if self.rest.starts_with([')', '}', '<']) => return Err(Fault::Syntax),
            () => return self.word(tokens),
        };
        let is_value = matches!(token, Token::Group(_) | Token::Block(_) | Token::Table(_));
        tokens.push(token);
        if is_value {
            self.members(tokens);
        }
        Ok(())
    }

    /// Reads the properties, indexes and calls that follow a value.
    fn members(&mut self, tokens: &mut Vec<Token>) {
        while self.rest.starts_with(['.', '[', ':', '(']) {
            let is_pure = if self.eat(".") {
                let name = self.take_while(is_in_name).to_lowercase();
                if among(&name, PURE_METHODS) && self.rest.starts_with('(') {
                    return tokens.push(Token::Member);
                }
                !name.is_empty()
            } else if self.eat("[") {
                self.take_while(|c| c.is_ascii_digit() || c == '-' || c == '.');
                self.eat("]")
            } else {
                false
            };
            tokens.push(Token::Member);
            if !is_pure {
                return tokens.push(Token::Opaque);
            }
        }
    }

    fn word(&mut self, tokens: &mut Vec<Token>) -> Result<(), Fault> {
        let mut word = Word::default();
        let after_at = self.rest.strip_prefix('@').unwrap_or(self.rest);
        word.is_quoted = after_at.starts_with(SINGLE) || after_at.starts_with(DOUBLE);
        if word.is_quoted && self.eat("@") {
            self.here_string(&mut word)?;
        } else if word.is_quoted {
            self.string(&mut word)?;
        } else if self.eat("$") {
            self.expansion(&mut word)?;
        } else if self.eat("@") {
            // The arguments come from a variable.
            word.pieces.push(Piece::Text(UNKNOWN.into()));
            tokens.push(Token::Opaque);
        } else if self.rest.starts_with(DASHES) {
            self.next()?;
            word.push('-');
        }
        let is_variable = matches!(word.pieces[..], [Piece::Variable(_)]);
        if word.is_quoted || (is_variable && self.rest.starts_with(['.', '[', '=', ':', '('])) {
            tokens.push(Token::Word(word));
            self.members(tokens);
            return Ok(());
        }
        let mut is_doubtful = false;
        while self.rest.starts_with(|c: char| !c.is_whitespace() && !"(){},;|&".contains(c))
            && !self.rest.starts_with("`\n")
        {
            if self.rest.starts_with(SINGLE) || self.rest.starts_with(DOUBLE) {
                self.string(&mut word)?;
            } else {
                // Here `>` redirects in an expression, and is text in an argument.
                is_doubtful |= self.rest.starts_with('>');
                self.expandable(&mut word)?;
            }
        }
        if word.pieces.is_empty() {
            return Err(Fault::Syntax);
        }
        let token = Token::Word(word);
        is_doubtful |= self.rest.starts_with('(')
            && !token.bare().is_some_and(|text| among(&text.to_lowercase(), BEFORE_BRACKETS));
        tokens.push(token);
        tokens.extend(is_doubtful.then_some(Token::Opaque));
        Ok(())
    }

    fn string(&mut self, word: &mut Word) -> Result<(), Fault> {
        let is_single = SINGLE.contains(&self.next()?);
        let quotes = if is_single { &SINGLE[..] } else { &DOUBLE[..] };
        loop {
            if self.rest.starts_with(quotes) {
                self.next()?;
                // A doubled quote stands for one.
                if !self.rest.starts_with(quotes) {
                    return Ok(());
                }
                word.push(self.next()?);
            } else if is_single {
                word.push(self.next()?);
            } else {
                self.expandable(word)?;
            }
        }
    }

    fn here_string(&mut self, word: &mut Word) -> Result<(), Fault> {
        let is_single = SINGLE.contains(&self.next()?);
        let quotes = if is_single { &SINGLE[..] } else { &DOUBLE[..] };
        self.take_while(|c| c == ' ' || c == '\t');
        let after_end =
            |rest: &'a str| rest.strip_prefix('\n')?.strip_prefix(quotes)?.strip_prefix('@');
        if after_end(self.rest).is_none() && !self.eat("\n") {
            return Err(Fault::Syntax);
        }
        loop {
            match after_end(self.rest) {
                Some(rest) => {
                    self.rest = rest;
                    return Ok(());
                }
                None if is_single => word.push(self.next()?),
                None if self.rest.starts_with("`\n") => return Err(Fault::Syntax),
                None => self.expandable(word)?,
            }
        }
    }

    /// Reads one character, escape, variable or subexpression.
    fn expandable(&mut self, word: &mut Word) -> Result<(), Fault> {
        match self.next()? {
            '$' => self.expansion(word)?,
            '`' => word.push(match self.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                '0' | 'a' | 'b' | 'e' | 'f' | 'u' | 'v' => '\0',
                other => other,
            }),
            other => word.push(other),
        }
        Ok(())
    }

    /// Reads what follows a `$`.
    fn expansion(&mut self, word: &mut Word) -> Result<(), Fault> {
        let piece = if self.eat("(") {
            Piece::Code(self.nested(")")?)
        } else if self.eat("{") {
            let name = self.take_past("}")?;
            if name.contains('`') {
                return Err(Fault::Syntax);
            }
            Piece::Variable(name.to_lowercase())
        } else if self.rest.starts_with(is_in_name) {
            let mut name = self.take_while(is_in_name).to_owned();
            if !self.rest.starts_with("::") && self.eat(":") {
                name = format!("{name}:{}", self.take_while(is_in_name));
            }
            Piece::Variable(name.to_lowercase())
        } else if self.eat("?") || self.eat("$") || self.eat("^") {
            Piece::Variable("?".into())
        } else {
            Piece::Text("$".into())
        };
        word.pieces.push(piece);
        Ok(())
    }
}
