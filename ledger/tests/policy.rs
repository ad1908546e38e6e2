//! C2SP trust policies.
#![allow(clippy::unwrap_used)]

use ledger::{LogId, Notary, Policy, SecretKey, WitnessKey};

fn key(name: &str) -> WitnessKey {
    WitnessKey { name: name.parse().unwrap(), key: SecretKey::insecure(name).public() }
}

fn witnesses(names: &str) -> String {
    names.split(' ').map(|name| format!("witness {name} {}\n", key(name))).collect()
}

#[test]
fn a_quorum_of_nested_groups_is_met_by_exactly_the_right_witnesses() {
    let names = ["a", "b", "c", "x", "y"];
    let text = witnesses("a b c x y")
        + "# groups\n\n group abc 2 a b c\r\nGROUP xy\tAny x y\ngroup both all abc xy\nquorum both";
    let policy: Policy = text.parse().unwrap();
    for present in 0..32_u32 {
        let has_cosigned =
            |witness: &WitnessKey| (0..5).any(|place| present >> place & 1 == 1 && key(names[place]) == *witness);
        assert_eq!(policy.is_met(has_cosigned), (present & 7).count_ones() >= 2 && present >> 3 != 0, "{present:05b}");
    }
    assert!("quorum none\n".parse::<Policy>().unwrap().is_met(|_| false));
}

#[test]
fn a_witness_of_an_unknown_kind_never_counts() {
    let policy: Policy = (witnesses("a") + "witness q q+00000000+BgEC\ngroup g all a q\nquorum g").parse().unwrap();
    assert_eq!((policy.is_met(|_| true), policy.unchecked_witnesses()), (false, 1));
}

#[test]
fn what_could_count_one_witness_twice_or_is_unclear_is_refused_with_its_line() {
    let notary = Notary::new(SecretKey::insecure("referee"), None);
    let log = notary.verifier_key(&LogId::REGISTER);
    let renamed = WitnessKey { name: "other".parse().unwrap(), ..key("a") };
    for (third_line_on, line, why) in [
        (format!("witness c {renamed}"), 3, "same key"),
        ("group g 2 a a".into(), 3, "count twice"),
        ("group g any a b\ngroup h 2 g a".into(), 4, "count twice"),
        ("group g 0 a b".into(), 3, "from 1 to 2"),
        ("group g 3 a b".into(), 3, "from 1 to 2"),
        ("group g any".into(), 3, "expected"),
        ("group g any g".into(), 3, "no earlier line"),
        ("group g any none".into(), 3, "no earlier line"),
        ("group none any a".into(), 3, "is taken"),
        ("group a any b".into(), 3, "is taken"),
        ("quorum a\nquorum none".into(), 4, "second quorum"),
        ("quorum a b".into(), 3, "expected"),
        ("".into(), 2, "without a quorum"),
        (format!("witness c {log}"), 3, "a witness's verifier key"),
        (format!("log x{log}"), 3, "damaged"),
        (format!("log {log}\nlog {}", notary.verifier_key(&LogId([1; 32]))), 4, "same key"),
    ] {
        let error = (witnesses("a b") + &third_line_on).parse::<Policy>().unwrap_err();
        assert!(error.line == line && error.why.contains(why), "{third_line_on}: {error}");
    }
}
