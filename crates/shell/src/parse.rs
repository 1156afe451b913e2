//! The calls into the parser.

use brush_parser::{
    ParserOptions, Token, ast, parse_tokens, uncached_tokenize_str,
    word::{self, WordPieceWithSource},
};

use crate::{Unknown, screen};

/// Each can nest. They are counted without their closing words, which `echo done` could fake.
const MOST_BLOCKS: usize = 32;

fn options() -> ParserOptions {
    ParserOptions {
        enable_extended_globbing: false,
        tilde_expansion_at_word_start: false,
        ..ParserOptions::default()
    }
}

pub fn script(text: &str) -> Result<ast::Program, Unknown> {
    screen::check(text)?;
    let options = options();
    let tokens = uncached_tokenize_str(text, &options.tokenizer_options()).map_err(|_| Unknown::Syntax)?;
    check_blocks(&tokens)?;
    parse_tokens(&tokens, &options).map_err(|_| Unknown::Syntax)
}

/// The word must come from [`script`], which has screened it.
pub fn pieces(word: &ast::Word) -> Result<Vec<WordPieceWithSource>, Unknown> {
    word::parse(&word.value, &options()).map_err(|_| Unknown::Syntax)
}

/// Refuses the constructs on which the parser takes exponential time or unbounded stack.
fn check_blocks(tokens: &[Token]) -> Result<(), Unknown> {
    let mut blocks = 0;
    let mut previous = "";
    let mut may_start_command = true;
    for token in tokens {
        let text = token.to_str();
        match text {
            "(" if previous == "(" => return Err(Unknown::Construct("doubled parentheses")),
            "case" if may_start_command => return Err(Unknown::Construct("`case`")),
            "[[" if may_start_command => return Err(Unknown::Construct("`[[`")),
            "coproc" if may_start_command => return Err(Unknown::Construct("`coproc`")),
            "function" if may_start_command => return Err(Unknown::Construct("a function")),
            "(" | "{" | "if" | "for" | "while" | "until" => blocks += 1,
            _ => {}
        }
        let leads_in =
            matches!(text, "{" | "!" | "if" | "then" | "elif" | "else" | "while" | "until" | "do" | "time");
        may_start_command =
            matches!(token, Token::Operator(..)) || leads_in || (previous, text) == ("time", "-p");
        previous = text;
    }
    if blocks > MOST_BLOCKS {
        return Err(Unknown::TooLarge);
    }
    Ok(())
}
