//! Only parses each PHP file that stdin lists, with tree-sitter: the peer of the shop's index.

use std::io;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut parser, mut parsed) = (tree_sitter::Parser::new(), 0);
    parser.set_language(&tree_sitter_php::LANGUAGE_PHP.into())?;
    for path in io::stdin().lines() {
        parsed += usize::from(parser.parse(std::fs::read(path?)?, None).is_some());
    }
    println!("{parsed}");
    Ok(())
}
