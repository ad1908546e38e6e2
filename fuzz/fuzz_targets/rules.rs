//! Any text is a rule file or gets errors that can be shown. A rule file can be laid out, explained and run.
#![no_main]

use contract_lang::testfile::TestFile;
use contract_lang::{Action, Change, Contract, Rule, RuleFile, Signers, Source, State, syntax};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let source = Source::decode("fuzz.rules", bytes);
    let _ = Rule::new("r", source.text());
    let _ = TestFile::parse(&source).map_err(|error| error.render(&source, false));
    let file = match RuleFile::parse(&source) {
        Ok(file) => file,
        Err(errors) => {
            return errors.iter().for_each(|error| drop((error.render(&source, false), error.to_json(&source))));
        }
    };
    for rule in file.rules() {
        assert_eq!(Rule::new("r", rule.text()).unwrap().tree().to_string(), rule.text());
        rule.english();
    }
    if let Ok(once) = syntax::format(&source) {
        assert_eq!(syntax::format(&Source::new("fuzz.rules", &once)).unwrap(), once);
    }
    let actions = vec![
        Action::named("PAY"),
        Action::post("/moves/a.text", "x").unwrap(),
        Action::post("/pay/amount.num", 300).unwrap(),
        Action::post("/due/a.datetime", "1970-01-01T00:30:00Z").unwrap(),
    ];
    let change = Change::new(actions).unwrap();
    let mut contract = Contract::founded(State::default(), file.rules());
    // The times let windows fill and empty, and the last is as late as a time can be.
    for time in [0, 0, 1000, 3_600_000, 86_400_000, u64::MAX] {
        contract.wait_until(time);
        let _ = contract.commit(&change, &Signers::new());
    }
});
