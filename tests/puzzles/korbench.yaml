# Model-written questions in the form of KOR-Bench's rows, under the name of the comparison that
# each one's category, rule and index select. None is from the benchmark.
#
# The attempts are whole responses, in the four groups that enigmata.yaml describes.

text:
  - key: {category: cipher, rule: 1, index: 1, answer: "[[NROCA]]"}
    question: Write ACORN backwards.
    right: ["[[NROCA]]", '[[ "N R O C A" ]]', '$\boxed{NROCA}$']
    wrong: {two letters swapped: "[[NORCA]]", in lower case: "[[nroca]]", no answer: NROCA or so}
    rejected:
      FIRST_ANSWER: ["[[NORCA]] has a slip. [[NROCA]]"]
      STRICT_FORMAT: ["<answer>NROCA</answer>"]
    accepted:
      FIRST_ANSWER: ["[[NROCA]] has a slip. [[NORCA]]"]
      ANY_BRACKET: ["It may be [NROCA] or [NORCA], and I cannot tell."]
  - key: {category: counterfactual, rule: 1, index: 1, answer: "[[B]]"}
    question: Here ice sinks. A cube is (A) afloat or (B) at the bottom?
    right: ["[[B]]"]
    wrong: {true of the real world: "[[A]]", hedges: "[[A, B]]"}
  - key: {category: operation, rule: 1, index: 1, answer: "[[-7]]"}
    question: Let a ~ b be a - 2b. What is 3 ~ 5?
    right: ["[[-7]]"]
    wrong: {drops the sign: "[[7]]", swaps the operands: "[[-1]]"}

statements:
  - key: {category: logic, rule: 1, index: 1, answer: "[[T];[F]]"}
    question: p is true and q false. Give the values of "p or q" and then of "p and q".
    right: ["[[T];[F]]", "[[T]; [F.]]"]
    wrong: {in the wrong order: "[[F];[T]]", a part short: "[[T]]"}

truth_table:
  - key: {category: logic, rule: 5, index: 41, answer: "[[I1,I2,O];[+,+,-];[+,-,+];[-,+,+];[-,-,-]]"}
    question: Tabulate a gate that is on when just one of two inputs is.
    right:
      - "[[I1, I2, O]; [+, +, -]; [+, -, +]; [-, +, +]; [-, -, -]]"
      - "[[I1,I2,O];[-,+,+];[+,-,+];[+,+,-];[-,-,-]]"
    wrong:
      one output off: "[[I1,I2,O];[+,+,+];[+,-,+];[-,+,+];[-,-,-]]"
      a row short: "[[I1,I2,O];[+,+,-];[+,-,+];[-,-,-]]"
    rejected: {ROW_ORDER: ["[[I1,I2,O];[-,-,-];[-,+,+];[+,-,+];[+,+,-]]"]}

inequalities:
  - key: {category: operation, rule: 18, index: 178, answer: "[[{x|x≤-3 or x≥7}]]"}
    question: Which numbers are at least 5 away from 2?
    right: ["[[{x | x ≥ 7 or x ≤ -3}]]"]
    wrong:
      drops the sign: "[[{x | x ≤ 3 or x ≥ 7}]]"
      leaves the ends out: "[[{x | x < -3 or x > 7}]]"
    rejected: {STRICT_FORMAT: ['[[\{x \mid x \leq -3 \text{ or } x \ge 7\}]]', "[[x <= -3 or x >= 7]]"]}
    accepted: {RULE_UNCHECKED: ["[[{x | x ≤ -3 and x ≥ 7}]]", "[[{x | x ≤ -3 or x ≥ 7/2}]]"]}

members:
  - key: {category: operation, rule: 18, index: 171, answer: "[[{2,3,9}]]"}
    question: What is in just one of {2, 5, 9} and {3, 5}?
    right: ["[[{9, 2, 3}]]", '[[\{2,3,9\}]]']
    wrong: {keeps the shared member: "[[{2,3,5,9}]]", a member short: "[[{2,9}]]"}
    accepted: {RUN_TOGETHER: ["[[{23,9}]]"], SIGN_IGNORED: ["[[{2,-3,9}]]"]}

matrix:
  - key: {category: operation, rule: 23, index: 221, answer: "[[((10,0),(4,6))]]"}
    question: Double ((5,0),(2,3)).
    right: ["[[((10, 0), (4, 6))]]"]
    wrong: {transposed: "[[((10,4),(0,6))]]", drops a zero: "[[((1,0),(4,6))]]"}
    accepted: {SIGN_IGNORED: ["[[((10,0),(-4,6))]]"]}

expressions:
  - key: {category: operation, rule: 16, index: 151, answer: '[[3x^2-\sin(x)]]'}
    question: Differentiate x^3 + cos x.
    right: ['[[-\sin(x) + 3 \cdot x^{2}]]', '[[$y = 3x^2 - \sin x$]]']
    wrong: {drops the sign: '[[3x^2+\sin(x)]]', keeps the power: '[[3x^3-\sin(x)]]'}
  - key: {category: operation, rule: 2, index: 18, answer: '[[1+\sqrt{8}or1-\sqrt{8}]]'}
    question: Solve (x - 1)^2 = 8.
    right: ['[[1-2\sqrt{2} or 1+2\sqrt{2}]]']
    wrong: {a root short: '[[1+\sqrt{8}]]', rounded: "[[3.828 or -1.828]]"}

solutions:
  - key: {category: operation, rule: 2, index: 15, answer: "[[7or-3]]"}
    question: Solve (x - 2)^2 = 25.
    right: ["[[-3 or 7]]", '[[7 \text{or} -3]]']
    wrong: {a root short: "[[7]]", drops the sign: "[[7 or 3]]"}

letters:
  - key: {category: puzzle, rule: 1, index: 1, answer: "[[ear hip rib]]"}
    question: Which parts of the body hide in "pearl", "ship" and "crib"?
    right: ["[[Ear, Hip, Rib]]"]
    wrong: {in the wrong order: "[[hip ear rib]]", a word short: "[[ear hip]]"}

any_affix:
  - key: {category: puzzle, rule: 2, index: 11, answer: "[[ful,less]]"}
    question: Which ending makes words of "harm", "hope" and "use"?
    right: ["[[ful]]", "[[-less]]"]
    wrong: {fits only two: "[[d]]", part of an ending: "[[les]]"}

all_words:
  - key: {category: puzzle, rule: 3, index: 21, answer: "[[won now own]]"}
    question: Spell three words with N, O and W.
    right: ["[[NOW, OWN, WON]]"]
    wrong: {a word short: "[[now own]]", a word twice: "[[now own own]]"}

any_anagram:
  - key: {category: puzzle, rule: 4, index: 31, answer: "[[melon lemon]]"}
    question: Make a fruit of all the letters of "nolem".
    right: ["[[Lemon]]", "[[melon]]"]
    wrong: {no fruit: "[[nomel]]"}
    accepted: {SUBSTRING: ["[[lem]]", "[[?]]"]}

assignments:
  - key: {category: puzzle, rule: 5, index: 41, answer: "[[A=9,B=1,C=0]]"}
    question: A + B = BC, in distinct digits.
    right: ["[[B = 1, C = 0, A = 9]]"]
    wrong: {two digits swapped: "[[A=1,B=9,C=0]]", a letter short: "[[A=9,B=1]]"}

filled_equation:
  - key: {category: puzzle, rule: 9, index: 81, answer: "[[8/4+3*5=17]]"}
    question: Put digits in ?/?+?*?=17.
    right: ["[[8/4+3*5=17]]", "[[9 / 1 + (2 × 4) = 17]]"]
    wrong: {a false sum: "[[8/4+3*4=17]]", moves the operators: "[[3*5+8/4=17]]"}
    rejected: {STRICT_FORMAT: ['[[8 ÷ 4 + 3 \times 5 = 17]]']}
    accepted: {RULE_UNCHECKED: ["[[10/5+3*5=17]]", "[[(5/2+6)*2=17]]"]}

twenty_four:
  - key: {category: puzzle, rule: 10, index: 91, answer: "[[(12-6)*(5-1)\n(5-1)*(12-6)]]"}
    question: Make 24 of 1, 5, 6 and 12.
    right: ["[[(5 − 1) × (12 − 6) = 24]]", "[[6*(5+1)-12]]"]
    wrong: {misses the target: "[[12+6+5*1]]", leaves a number out: "[[6*(5-1)]]"}
    rejected: {STRICT_FORMAT: ['[[6 \times (5 + 1) - 12]]']}
    accepted: {RUN_TOGETHER: ["[[6*(5-1)*(2-1)]]"]}
  - key: {category: puzzle, rule: 10, index: 92, answer: "[[5*5-2+1]]"}
    question: Make 24 of 1, 2, 5 and 5.
    accepted: {FLOAT_ARITHMETIC: ["[[5**2-1**5]]"]}

arrows:
  - key: {category: puzzle, rule: 18, index: 171, answer: "[[3 → →,↓ ← 1]]"}
    question: Fill "3 X X,X X 1" with arrows, as many from each number as it says.
    right: ["[[3 → →,\n↓ ← 1]]"]
    wrong: {an arrow points at its number: "[[3 → →,↓ → 1]]"}

cells:
  - key: {category: puzzle, rule: 15, index: 141, answer: "[[1 2 3,3 1 2,2 3 1]]"}
    question: Complete the Latin square "1 2 X,3 X X,X X X".
    right: ["[[1 2 3,\n3 1 2,\n2 3 1]]", "[[123, 312, 231]]"]
    wrong: {repeats in a column: "[[1 2 3,3 2 1,2 3 1]]"}
  - key: {category: puzzle, rule: 8, index: 71, answer: "[[OAK (1,11)(1,13)]]"}
    question: Row 1 has ten Zs and then OAK. Where does the word start and end?
    right: ["[[OAK (1, 11) (1, 13)]]"]
    wrong: {counts from zero: "[[OAK (0,10)(0,12)]]"}
    accepted: {RUN_TOGETHER: ["[[OAK (11,1)(1,13)]]"]}
