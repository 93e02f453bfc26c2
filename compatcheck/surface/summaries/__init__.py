"""What a module offers, as plain records that answer later queries without the evaluator."""
