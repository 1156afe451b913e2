//! A batch in virtual time, as Run and Replay both draw it.

pub mod comparison;
pub mod player;
pub mod rows;
pub mod strategies;
