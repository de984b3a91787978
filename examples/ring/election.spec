SPEC

macro elected = A.state = leader \/ B.state = leader \/ C.state = leader

PROPERTY greatest_leads:
  [] ((A.state = leader --> Forall j:node . id[0] >= id[j])
   /\ (B.state = leader --> Forall j:node . id[1] >= id[j])
   /\ (C.state = leader --> Forall j:node . id[2] >= id[j]))

PROPERTY stood_first: A.state = leader ==> <-> (A.state = candidate)

PROPERTY somebody_stays_elected: <> [] elected
