# Model-written puzzles in the form of Enigmata's rows. None is from the benchmark.
#
# `meta` and `answer` are the row's. The rest are attempts, each of which is put in a code block:
#   right      solutions
#   wrong      near misses, each under the rule that it breaks
#   rejected   solutions that the published scorer fails, each under the fault that explains it
#   accepted   near misses that it passes, likewise

FOLIO:
  - meta: {question: "Each kiln here is hot. Nothing hot is wet. K is a kiln here. Is K wet?"}
    answer: "False"
    right: ["False"]
    wrong: {misses a step: Unknown, drops the negation: "True"}
    rejected: {STRICT_FORMAT: ['"false"']}

big_bench_symbolic:
  - meta: {question: "[5, 8, 3, 6] -> [8, 6]\n[2, 7, 4] -> [2, 4]\n[12, 9, 1, 10] ->"}
    answer: [12, 10]
    right: ["[12, 10]"]
    wrong: {sorts them: "[10, 12]", keeps an odd number: "[12, 1, 10]"}
  - meta: {question: "[5, 8, 3, 6] -> [8, 6]\n[2, 7, 4] -> [2, 4]\n[9, 1] ->"}
    answer: []
    wrong: {keeps an odd number: "[1]"}
    rejected: {EMPTY_LIST: ["[]"]}

binario:
  - meta: {question: "1 _ 1 _\n_ 1 _ 1\n0 _ _ 0\n_ 0 0 _"}
    answer: &binario "1 0 1 0\n0 1 0 1\n0 1 1 0\n1 0 0 1"
    right: [*binario]
    wrong:
      too many ones in a line: "1 0 1 1\n0 1 0 1\n0 1 1 0\n1 0 0 1"
      changes the givens: "0 1 0 1\n1 0 1 0\n0 1 1 0\n1 0 0 1"
      gives up: No valid solution
    accepted: {RULE_UNCHECKED: ["1 2 1 0\n0 1 0 1\n0 1 1 0\n1 0 0 1"]}
  - meta: {question: "0 0 _ _ 1 1\n1 1 _ _ 0 0\n0 1 0 1 0 1\n1 0 1 0 1 0\n0 1 1 0 0 1\n1 0 0 1 1 0"}
    answer: &six "0 0 1 0 1 1\n1 1 0 1 0 0\n0 1 0 1 0 1\n1 0 1 0 1 0\n0 1 1 0 0 1\n1 0 0 1 1 0"
    right: [*six]
    wrong:
      three alike: "0 0 0 1 1 1\n1 1 1 0 0 0\n0 1 0 1 0 1\n1 0 1 0 1 0\n0 1 1 0 0 1\n1 0 0 1 1 0"
  - meta: {question: "1 1 _ 1\n_ _ _ _\n_ _ _ _\n_ _ _ _"}
    answer: No valid solution
    right: [No valid solution]
    wrong: {too many ones in a line: "1 1 0 1\n0 0 1 1\n1 0 1 0\n0 1 0 0"}

campsite:
  - answer: |-
      tents: 3
      by row: 1 1 0 1
      by column: 1 1 0 1
      <begin_board>
      * . . .
      X . X *
      . . . .
      . * X .
      <end_board>
    right: ["<begin_board>\n* . . .\nX . X *\n. . . .\n. * X .\n<end_board>"]
    wrong:
      misses the counts: "<begin_board>\n. . . .\nX . X *\n* . . .\n. . X *\n<end_board>"
      moves a tree: "<begin_board>\n* X . .\n. . X *\n. . . .\n. * X .\n<end_board>"
    accepted:
      RULE_UNCHECKED:
        - "<begin_board>\n* . . .\nX * X .\n. . . .\n. . X *\n<end_board>" # corners touch
        - "<begin_board>\n. . . *\nX * X .\n. . . .\n* . X .\n<end_board>" # beside no tree
        - "<begin_board>\n* . . X\nX . X *\n. . . .\n. * X .\n<end_board>" # plants a tree

car_painting:
  - meta: {car_ids: [1, 2, 3, 4], colors: [A, B, A, B], K: 1, min_switches: 1}
    answer: [1, 3, 2, 4]
    right: ["[1, 3, 2, 4]"]
    wrong:
      a switch too many: "[2, 1, 3, 4]"
      moves a car too far: "[3, 1, 2, 4]"
      leaves a car out: "[1, 3, 2]"

checkmate_in_one:
  - meta: {question: "1. e3 f6 2. a3 g5 3."}
    answer: "Qh5#"
    right: ["Qh5#"]
    wrong: {stops a square short: "Qg4#", names another piece: "Bh5#"}
    rejected: {STRICT_FORMAT: [Qh5]}

countdown:
  - meta: {question: [2, 4, 6, 9, 10], target: 53}
    answer: "(9-4)*10+6/2 = 53"
    right: ["(9 - 4) * 10 + 6 / 2", "6 ÷ 2 + 10 × (9 - 4)"]
    wrong:
      misses the target: "(9 - 4) * 10 - 6 / 2"
      leaves a number out: "6 * 10 - 9 + 2"
      gives up: cannot form 53
    accepted: {RULE_UNCHECKED: ["6 / 2 - (4 - 9) * 10"]} # a step below zero
  - meta: {question: [2, 3, 4, 6, 8], target: 13}
    answer: "3*6/2+8-4 = 13"
    right: ["3 * 6 / 2 + 8 - 4"]
    accepted: {RULE_UNCHECKED: ["3 / 2 * 6 + 8 - 4"]} # a step that is a fraction
  - meta: {question: [1, 1, 1, 2, 2], target: 90}
    answer: cannot form 90
    right: [cannot form 90]
    wrong: {misses the target: "(1 + 2) * (1 + 2) + 1"}

crypto_KKA:
  - meta: {question: "Swap A with Z, B with Y and so on, in SZIYLFI."}
    answer: HARBOUR
    right: [HARBOUR]
    wrong: {one letter off: HARBOUS, drops a letter: HARBOR}
    rejected: {STRICT_FORMAT: [harbour]}

crypto_KPA:
  - meta: {question: "MOSS became PRVV. What became IHUQ?"}
    answer: FERN
    right: [FERN]
    wrong: {shifts the other way: LKXT, one letter off: FERM}

eight_puzzle:
  - meta: {question: &eight [[1, 2, 3], [4, 0, 6], [7, 5, 8]]}
    answer: *eight
    right: [DR, UDDR]
    wrong:
      a move short: D
      in the wrong order: RD
      leaves the board: DRDU
      moves first the blank and then a tile: DL
      gives up: No feasible path
    rejected: {BLANK_MOVES: [UL]} # 5 goes up, and 8 left
  - meta: {question: &eight_swapped [[2, 1, 3], [4, 5, 6], [7, 0, 8]]}
    answer: *eight_swapped
    wrong: {leaves two tiles swapped: R}
    rejected: {UNSOLVABLE_BOARD: [No feasible path]}

fifteen_puzzle:
  - meta: {question: &fifteen [[1, 2, 3, 4], [5, 6, 0, 8], [9, 10, 7, 11], [13, 14, 15, 12]]}
    answer: *fifteen
    right: [DRD]
    wrong: {in the wrong order: DDR, leaves the board: DRRLD, gives up: No feasible path}
    rejected: {BLANK_MOVES: [ULU]}
  - meta: {question: &swapped [[2, 1, 3, 4], [5, 6, 7, 8], [9, 10, 11, 0], [13, 14, 15, 12]]}
    answer: *swapped
    wrong: {leaves two tiles swapped: D}
    rejected: {UNSOLVABLE_BOARD: [No feasible path]}

full_crosswords:
  - meta: {question: "_ _ _\n_ * _\n_ _ _\nAcross: it moos; twice five. Down: it purrs; come first."}
    answer: {across: [COW, TEN], down: [CAT, WIN]}
    right: ["across: COW, TEN\ndown: CAT, WIN", "across: cow,ten\ndown: cat,win"]
    wrong:
      fits the grid but not the clue: "across: COW, TAN\ndown: CAT, WIN"
      transposed: "across: CAT, WIN\ndown: COW, TEN"
      only across: "across: COW, TEN"

game24:
  - meta: {question: [2, 5, 5, 10]}
    answer: "(5-2/10)*5 = 24"
    right: ["(5 - 2 / 10) * 5"]
    wrong:
      misses the target: "(5 + 2 / 10) * 5"
      uses a number twice: "5 * 5 - 2 / 2"
      gives up: cannot form 24
    rejected: {STRICT_FORMAT: ['5 \times (5 - 2 \div 10) = 24']}
  - meta: {question: [1, 2, 5, 5]}
    answer: "5*5-2+1 = 24"
    right: ["1 - 2 + 5 * 5"]
    wrong: {joins two digits: "25 - 1 * 5 / 5"}
    accepted: {RULE_UNCHECKED: ["5 ** 2 - 1 ** 5"]}
  - meta: {question: [1, 1, 2, 5]}
    answer: cannot form 24
    right: [cannot form 24]
    wrong: {uses a power: "5 ** 2 - 1 * 1"}

hamiltonian_cycle:
  - meta: {question: "5\n0 1\n1 2\n2 3\n3 4\n4 0\n1 3"}
    answer: [0, 1, 2, 3, 4, 0]
    right: ["[0, 1, 2, 3, 4, 0]", "[2, 1, 0, 4, 3, 2]"]
    wrong:
      skips a vertex: "[0, 1, 3, 4, 0]"
      follows no edge: "[0, 2, 1, 3, 4, 0]"
      gives up: "NO"
    accepted: {RULE_UNCHECKED: ["[0, 1, 2, 3, 4, 3]"]} # does not return
  - meta: {question: "4\n0 1\n1 2\n2 0\n2 3"}
    answer: "NO"
    wrong: {follows no edge: "[0, 1, 2, 3, 0]"}
    rejected: {HAMILTONIAN_NO: ["NO"]}

hamiltonian_path:
  - meta: {question: "4\n0 2\n2 1\n1 3\n2 3"}
    answer: [0, 2, 1, 3]
    right: ["[0, 2, 1, 3]", "[1, 3, 2, 0]"]
    wrong:
      skips a vertex: "[0, 2, 3]"
      visits one twice: "[0, 2, 1, 3, 2]"
      follows no edge: "[0, 1, 2, 3]"
  - meta: {question: "4\n0 1\n0 2\n0 3"}
    answer: "NO"
    wrong: {visits one twice: "[1, 0, 2, 0, 3]"}
    rejected: {HAMILTONIAN_NO: ["NO"]}

hitori:
  - meta: {question: [[1, 1, 1], [1, 2, 3], [3, 3, 3]]}
    answer: [[0, 0], [0, 2], [2, 0], [2, 2]]
    right: ["[(2, 2), (0, 0), (2, 0), (0, 2)]"]
    wrong:
      leaves a repeat: "[(0, 0), (0, 2), (2, 0)]"
      cuts the white cells apart: "[(0, 0), (0, 2), (2, 0), (2, 2), (1, 1)]"
      gives up: '"No valid solution"'

kakurasu:
  - meta: {question: "rows [4, 2, 2], columns [1, 5, 1]"}
    answer: [[1, 1], [1, 3], [2, 2], [3, 2]]
    right: ["[(3, 2), (2, 2), (1, 3), (1, 1)]"]
    wrong:
      transposed: "[(1, 1), (3, 1), (2, 2), (2, 3)]"
      counts from zero: "[(0, 0), (0, 2), (1, 1), (2, 1)]"
  - meta: {question: "rows [1, 0], columns [0, 1]"}
    answer: No valid solution
    right: ['"No valid solution"']
    wrong: {fits the rows alone: "[(1, 1)]"}
    rejected: {STRICT_FORMAT: [No valid solution]}

knights_and_knaves:
  - meta: {question: "Ida says that Jon is a knave. Jon says that both are knights. Is Jon one?"}
    answer: Contradiction
    right: [Contradiction, '"Contradiction"']
    wrong: {believes Jon: Entailment, tries neither case: Unknown}

light_up:
  - meta: {question: "1..\n..."}
    answer: [[0, 1], [1, 2]]
    right: ["[(1, 2), (0, 1)]"]
    wrong:
      two bulbs beside the 1: "[(0, 1), (1, 0)]"
      leaves cells dark: "[(0, 1)]"
      bulbs see each other: "[(0, 1), (0, 2), (1, 2)]"
      a bulb on the wall: "[(0, 0), (0, 1), (1, 2)]"
      gives up: '"No solution"'
    rejected: {ONE_SOLUTION_ONLY: ["[(1, 0), (0, 2)]"]}
  - meta: {question: "3.\n.."}
    answer: No solution
    right: ['"No solution"']
    wrong: {two bulbs beside the 3: "[(0, 1), (1, 0)]"}

magic_square:
  - meta: {question: [[null, 19, null], [null, 12, null], [null, 5, null]]}
    answer: [[7, 19, 10], [15, 12, 9], [14, 5, 17]]
    right: ["7 19 10\n15 12 9\n14 5 17"]
    wrong:
      misses the diagonals: "11 19 6\n15 12 9\n10 5 21"
      repeats the givens: "5 19 12\n19 12 5\n12 5 19"
      changes the givens: "7 15 14\n19 12 5\n10 9 17"
    rejected: {ONE_SOLUTION_ONLY: ["10 19 7\n9 12 15\n17 5 14"]}
  - meta: {question: [[null, 9, 0], [5, null, -1], [4, null, 7]]}
    answer: [[-3, 9, 0], [5, 2, -1], [4, -5, 7]]
    wrong: {drops a sign: "3 9 0\n5 2 -1\n4 -5 7"}
    rejected: {MAGIC_NEGATIVE: ["-3 9 0\n5 2 -1\n4 -5 7"]}

maze:
  - meta: {question: [[S, ., ., .], [B, B, ., .], [., ., ., E]], height: 3, width: 4}
    answer: (1,1)->(1,2)->(1,3)->(1,4)->(2,4)->(3,4)
    right: ["(1,1)->(1,2)->(1,3)->(1,4)->(2,4)->(3,4)", "(1,1)->(1,2)->(1,3)->(2,3)->(3,3)->(3,4)"]
    wrong:
      crosses an obstacle: (1,1)->(1,2)->(2,2)->(2,3)->(2,4)->(3,4)
      cuts a corner: (1,1)->(1,2)->(2,3)->(2,4)->(3,4)
      stops short: (1,1)->(1,2)->(1,3)->(1,4)->(2,4)
      starts late: (1,2)->(1,3)->(1,4)->(2,4)->(3,4)
      gives up: A path does not exist.
  - meta: {question: [[S, B], [B, E]], height: 2, width: 2}
    answer: A path does not exist.
    right: [A path does not exist.]
    wrong: {cuts a corner: "(1,1)->(2,2)"}

minesweeper:
  - meta: {question: [[-2, 1, 0, 1, -2], [1, 1, 0, 1, -2]]}
    answer: [[0, 0]]
    right: ["[(0, 0)]"]
    wrong: {guesses one of two: "[(0, 0), (0, 4)]", gives up: '"Unable to determine"'}
  - meta: {question: [[-2, -2, -2], [1, 2, 1], [0, 0, 0], [1, 1, 0], [-2, 1, 0]]}
    answer: [[4, 0]] # the mines that one number alone proves
    wrong: {marks a safe cell: "[(0, 0), (0, 1), (4, 0)]"}
    rejected: {STORED_MINES: ["[(0, 0), (0, 2), (4, 0)]"]}
    accepted: {STORED_MINES: ["[(4, 0)]"]}
  - meta: {question: [[1, -2], [1, -2]]}
    answer: Unable to determine
    right: ['"Unable to determine"']
    wrong: {guesses one of two: "[(0, 1)]"}

natural_language_navigation:
  - meta:
      question: >-
        The start point is garden P. The roads are 100 meters long from garden P to bank Q,
        100 meters long from bank Q to store R, 100 meters long from store R to school S,
        200 meters long from garden P to house T, and 200 meters long from house T to school U.
        Which way is the nearest school?
    answer: PQRS
    right: [PQRS, "P, Q, R, S"]
    wrong: {fewer roads but farther: PTU, stops short: PQR, skips a landmark: PQS, no route: ""}
  - meta:
      question: >-
        The start point is garden P. The roads are 100 meters long from garden P to bank Q,
        200 meters long from bank Q to school R, 200 meters long from garden P to house T,
        and 100 meters long from house T to school U. Which way is the nearest school?
    answer: PQ # upstream's generator sometimes stops short
    rejected: {STORED_ROUTE: [PQR, PTU]}
    accepted: {STORED_ROUTE: [PQ]}
  - meta:
      question: >-
        The start point is garden P. The one road is 100 meters long from garden P to bank Q.
        Which way is the nearest bank?
    answer: PQ
    right: [PQ]
    wrong: {backwards: QP}
    rejected: {STORED_ROUTE: [""]} # what the prompt asks for when no landmark lies between
  - meta: {question: "One lane joins P to Q, and one Q to R. Go from P to R."}
    answer: PQR
    right: [PQR]
    wrong: {skips a landmark: PR}

nine_puzzle:
  - meta: {question: &nine [[3, 1, 8], [4, 2, 6], [7, 5, 9]]}
    answer: *nine
    right: ['["R11", "C21"]', '["R12", "R12", "C21"]']
    wrong:
      in the wrong order: '["C21", "R11"]'
      turns the other way: '["R12", "C22"]'
      gives up: '"No valid sequence"'
    accepted: {RULE_UNCHECKED: ['["R11", "C21", "R41"]']} # there is no fourth row
  - meta: {question: &nine_swapped [[3, 2, 1], [4, 5, 6], [7, 8, 9]]}
    answer: *nine_swapped
    wrong: {leaves two tiles swapped: '["R11"]'}
    rejected: {UNSOLVABLE_BOARD: ['"No valid sequence"']}

sixteen_puzzle:
  - meta: {question: &sixteen [[1, 2, 3, 6], [7, 8, 5, 12], [9, 10, 11, 16], [13, 14, 15, 4]]}
    answer: *sixteen
    right: ['["C43", "R22"]']
    wrong:
      in the wrong order: '["R22", "C43"]'
      turns the other way: '["C41", "R22"]'
      takes an odd board for a hopeless one: '"No valid sequence"'

skyscraper:
  - meta: {question: {left: [2, 1, 2], right: [1, 3, 2], top: [2, 3, 1], bottom: [2, 1, 2]}}
    answer: &heights [[2, 1, 3], [3, 2, 1], [1, 3, 2]]
    right: ["2 1 3\n3 2 1\n1 3 2"]
    wrong: {transposed: "2 3 1\n1 2 3\n3 1 2", a row short: "2 1 3\n3 2 1"}
    accepted: {RULE_UNCHECKED: ["2 1 4\n3 2 1\n1 3 2"]}

slant:
  - meta: {question: "0 . .\n. 1 .\n0 . 0"}
    answer: [[1, 1], [-1, 1]]
    right: ["1 1\n-1 1"]
    wrong: {closes a loop: "1 -1\n-1 1", touches a 0: "1 1\n1 1"}

stack_permutation:
  - meta: {input_sequence: [4, 7, 5], output_sequence: [7, 5, 4]}
    answer: It can be done.
    right: ['["Push(4)", "Push(7)", "Pop()", "Push(5)", "Pop()", "Pop()"]']
    wrong:
      pushes out of turn: '["Push(4)", "Push(5)", "Push(7)", "Pop()", "Pop()", "Pop()"]'
      pops in another order: '["Push(4)", "Push(7)", "Push(5)", "Pop()", "Pop()", "Pop()"]'
      a pop short: '["Push(4)", "Push(7)", "Pop()", "Push(5)", "Pop()"]'
      pops an empty stack: '["Pop()", "Push(4)", "Push(7)", "Pop()", "Push(5)", "Pop()", "Pop()"]'
      gives up: '"It is not valid."'
  - meta: {input_sequence: [4, 7, 5], output_sequence: [5, 4, 7]}
    answer: It is not valid.
    right: ['"It is not valid."']
    wrong: {pushes out of turn: '["Push(7)", "Push(4)", "Push(5)", "Pop()", "Pop()", "Pop()"]'}

star_battle:
  - meta: {question: ". . X .\n. . . .\n. . . .\n. . . ."}
    answer: ". * X .\n. . . *\n* . . .\n. . * ."
    right: ["<begin_board>\n. * X .\n. . . *\n* . . .\n. . * .\n<end_board>"]
    wrong:
      a star on a blocked cell: "<begin_board>\n. . * .\n* . . .\n. . . *\n. * . .\n<end_board>"
      corners touch: "<begin_board>\n. * X .\n. . . *\n. . * .\n* . . .\n<end_board>"
    rejected: {STRICT_FORMAT: [". * X .\n. . . *\n* . . .\n. . * ."]}

sudoku:
  - meta:
      question: |-
        2 7 4 9 1 6 3 8 5
        9 1 6 3 8 5 2 7 4
        . . . . . . . . .
        . . . . . . . . .
        1 6 3 8 5 2 7 4 9
        8 5 2 7 4 9 1 6 3
        4 9 1 6 3 8 5 2 7
        6 3 8 5 2 7 4 9 1
        5 2 7 4 9 1 6 3 8
    answer: &sudoku |-
      2 7 4 9 1 6 3 8 5
      9 1 6 3 8 5 2 7 4
      3 8 5 2 7 4 9 1 6
      7 4 9 1 6 3 8 5 2
      1 6 3 8 5 2 7 4 9
      8 5 2 7 4 9 1 6 3
      4 9 1 6 3 8 5 2 7
      6 3 8 5 2 7 4 9 1
      5 2 7 4 9 1 6 3 8
    right: [*sudoku]
    wrong:
      repeats in boxes alone: |-
        2 7 4 9 1 6 3 8 5
        9 1 6 3 8 5 2 7 4
        7 4 9 1 6 3 8 5 2
        3 8 5 2 7 4 9 1 6
        1 6 3 8 5 2 7 4 9
        8 5 2 7 4 9 1 6 3
        4 9 1 6 3 8 5 2 7
        6 3 8 5 2 7 4 9 1
        5 2 7 4 9 1 6 3 8

sudoku2:
  - meta: {question: [[4, 1, 2, 3], [0, 0, 0, 0], [0, 0, 0, 0], [3, 4, 1, 2]]}
    answer: [[4, 1, 2, 3], [2, 3, 4, 1], [1, 2, 3, 4], [3, 4, 1, 2]]
    right: ["4 1 2 3\n2 3 4 1\n1 2 3 4\n3 4 1 2", "4,1,2,3\n2,3,4,1\n1,2,3,4\n3,4,1,2"]
    wrong:
      repeats in boxes alone: "4 1 2 3\n1 2 3 4\n2 3 4 1\n3 4 1 2"
      repeats in columns alone: "4 1 2 3\n3 2 4 1\n1 2 3 4\n3 4 1 2"
      changes the givens: "2 3 4 1\n4 1 2 3\n1 2 3 4\n3 4 1 2"

sum_skyscraper:
  - meta: {question: {left: [5, 3, 4], right: [3, 0, 5], top: [5, 6, 3], bottom: [4, 3, 5]}}
    answer: *heights
    right: ["2 1 3\n3 2 1\n1 3 2"]
    wrong: {upside down: "1 3 2\n3 2 1\n2 1 3"}
    accepted: {RULE_UNCHECKED: ["2 1 3\n3 2 2\n1 3 2"]}

symbolic_hard:
  - meta: {question: "[[1, 0], [2, 7]] -> [[0, 1], [7, 2]]\n[[4, 0, 5], [6, 6, 0]] ->"}
    answer: [[5, 0, 4], [0, 6, 6]]
    right: ["5 0 4\n0 6 6", "[[5, 0, 4], [0, 6, 6]]"]
    wrong: {mirrors one row: "5 0 4\n6 6 0", in another shape: "5 0\n4 0\n6 6"}

tic_tac_toe:
  - meta: {current_board: [[X, "", ""], ["", O, ""], ["", "", X]], active_player: O}
    answer: [[X, O, ""], ["", O, ""], ["", "", X]]
    right: ["X O \"\"\n\"\" O \"\"\n\"\" \"\" X", "X \"\" \"\"\n\"\" O O\n\"\" \"\" X"]
    wrong:
      allows a fork: "X \"\" O\n\"\" O \"\"\n\"\" \"\" X"
      moves twice: "X O \"\"\n\"\" O \"\"\n\"\" O X"
      plays the other mark: "X X \"\"\n\"\" O \"\"\n\"\" \"\" X"
  - meta: {current_board: [[X, X, ""], [X, O, O], ["", O, ""]], active_player: X}
    answer: [[X, X, X], [X, O, O], ["", O, ""]]
    right: ["X X X\nX O O\n\"\" O \"\""]
    rejected: {STORED_ANSWER_REJECTED: ["X X \"\"\nX O O\n\"\" O X"]} # wins a move later

twiddle:
  - meta: {question: [[1, 4, 2], [7, 6, 3], [8, 5, 9]]}
    answer: [[0, 1], [1, 0]]
    right: ["(0,1)->(1,0)"]
    wrong:
      in the wrong order: (1,0)->(0,1)
      turns clockwise: (0,1)->(0,1)->(0,1)->(1,0)->(1,0)->(1,0)
      counts from one: (1,2)->(2,1)

zebra_logic:
  - meta: {question: "Hat: grey, red. Drink: milk, tea. The grey hat is left of the milk."}
    answer: "| Hat   | grey | red  |\n| Drink | tea  | milk |"
    right: ["| Hat | grey | red |\n| Drink | tea | milk |", "|drink|Tea|Milk|\n|hat|Grey|Red|"]
    wrong:
      breaks the clue: "| Hat | grey | red |\n| Drink | milk | tea |"
      a row short: "| Hat | grey | red |"
    accepted:
      RULE_UNCHECKED: ["| Hat | grey | red |\n| Drink | tea | milk |\n| Drink | milk | tea |"]
