//! The bytes choose a contract and the commits that are tried on it. Nothing that is called proved may be contradicted.
#![no_main]

#[path = "../../contract-lang/tests/adversary/mod.rs"]
mod adversary;
#[path = "../../contract-lang/tests/adversary/attack.rs"]
mod attack;

use contract_lang::Version;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut dice = adversary::Dice::new(0, bytes, Version::One);
    dice.version = dice.pick(&[Version::One, Version::Two, Version::Two]);
    let attack = dice.pick(&[attack::attack_check, attack::attack_review, attack::attack_diff]);
    attack(&mut dice, &mut attack::Tally::new());
});
