//! A posted value stays exactly what it was, wherever it is stored or sent.

use contract_lang::Action;
use ledger::{Charter, SecretKey};
use serde_json::json;

use crate::harness::Shell;

#[test]
fn keys_that_mean_something_to_the_json_library_mean_nothing_here() {
    let odd_values = [
        json!({"$serde_json::private::RawValue": "{\"approved\":true}"}),
        json!([{"$serde_json::private::RawValue": 1}, {"$serde_json::private::Number": "1"}]),
    ];
    let shell = Shell::new();
    let served = shell.serve("");
    let key = SecretKey::insecure("founder");
    let log = served.client.create(&Charter::new("n", [("main", key.public())], None).unwrap()).unwrap();
    let submit = |client: &client::Client, actions| {
        client.submit(&client.status(log).unwrap().draft("main", actions).unwrap().signed_by([&key]))
    };
    let founding = vec![
        Action::post("/owner.id", key.public().to_string()).unwrap(),
        Action::post("/invoice.json", odd_values[0].clone()).unwrap(),
        Action::post("/other.json", odd_values[1].clone()).unwrap(),
        Action::rule("approved", "always([+PAY -has_property(/invoice.json, \"approved\")] false)"),
    ];
    submit(&served.client, founding).unwrap();
    // These are enough entries for a snapshot, from which the next referee starts.
    for _ in 0..260 {
        submit(&served.client, vec![Action::named("WAIT")]).unwrap();
    }
    served.terminate();

    let served = shell.serve("");
    let payment = vec![Action::named("PAY"), Action::post("/copy.json", odd_values[1].clone()).unwrap()];
    assert_eq!(submit(&served.client, payment.clone()).unwrap_err().problem().unwrap().code, "rule_refused");
    let contract = served.client.contract(log, "main").unwrap();
    assert_eq!(["/invoice.json", "/other.json"].map(|path| contract.state.get(path).unwrap()), odd_values.each_ref());
    assert_eq!(contract.proposals[0].envelope.commit.change().actions(), payment);
    served.terminate();
    shell.audit_all("").has(0, &["sound"]);
}
