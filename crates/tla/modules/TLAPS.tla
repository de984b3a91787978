---- MODULE TLAPS ----
\* The names of the proof system's methods. Proofs are skipped, so they stand for nothing.
SimpleArithmetic == TRUE   SMT == TRUE   SMTT(setting) == TRUE   CVC3 == TRUE   CVC3T(setting) == TRUE   CVC4 == TRUE
CVC4T(setting) == TRUE   Yices == TRUE   YicesT(setting) == TRUE   veriT == TRUE   veriTT(setting) == TRUE
Zipper == TRUE   ZipperT(setting) == TRUE   Z3 == TRUE   Z3T(setting) == TRUE   Spass == TRUE   SpassT(setting) == TRUE
LS4 == TRUE   LS4T(setting) == TRUE   PTL == TRUE   Zenon == TRUE   ZenonT(setting) == TRUE   Isa == TRUE
IsaT(setting) == TRUE   IsaM(setting) == TRUE   IsaMT(method, seconds) == TRUE   IsaWithSetExtensionality == TRUE
SlowZenon == TRUE   SlowerZenon == TRUE   VerySlowZenon == TRUE   SlowestZenon == TRUE   Auto == TRUE   SlowAuto == TRUE
SlowerAuto == TRUE   SlowestAuto == TRUE   Force == TRUE   SlowForce == TRUE   SlowerForce == TRUE
SlowestForce == TRUE   SimplifyAndSolve == TRUE   SlowSimplifyAndSolve == TRUE   SlowerSimplifyAndSolve == TRUE
SlowestSimplifyAndSolve == TRUE   Simplification == TRUE   SlowSimplification == TRUE   SlowerSimplification == TRUE
SlowestSimplification == TRUE   Blast == TRUE   SlowBlast == TRUE   SlowerBlast == TRUE   SlowestBlast == TRUE
AutoBlast == TRUE   AllProvers == TRUE   AllProversT(setting) == TRUE   AllSMT == TRUE   AllSMTT(setting) == TRUE
AllIsa == TRUE   AllIsaT(setting) == TRUE   ExpandENABLED == TRUE   ExpandCdot == TRUE   AutoUSE == TRUE
Lambdify == TRUE   ENABLEDaxioms == TRUE   LevelComparison == TRUE   EnabledWrapper(Wrapped(_)) == FALSE
CdotWrapper(Wrapped(_)) == FALSE   Trivial == TRUE

\* Proofs are skipped, so only the names of the theorems matter.
AXIOM SetExtensionality == TRUE   AXIOM NoSetContainsEverything == TRUE
====
