# For the optional metaphor check. The examples have as many literal clues as figurative ones.
- system: You split a riddle into clues. A clue is literal if it is plainly true of the answer. It is figurative if it calls the answer something that it is not; then name the image, and what it stands for.
- user: "Answer: candle\nRiddle: I am a pale soldier. I am lit with a match."
- assistant: |
    <clues>
    I am a pale soldier | figurative | soldier | stick of wax
    I am lit with a match | literal
    </clues>
- user: "Answer: snail\nRiddle: I am a slow animal with a shell."
- assistant: |
    <clues>
    I am a slow animal with a shell | literal
    </clues>
- user: "Answer: onion\nRiddle: A buried queen wears seven paper gowns."
- assistant: |
    <clues>
    A buried queen wears seven paper gowns | figurative | queen | bulb in its skins
    </clues>
- user: "Answer: piano\nRiddle: You press my keys to make music. I am a beast with white teeth."
- assistant: |
    <clues>
    You press my keys to make music | literal
    I am a beast with white teeth | figurative | teeth | keys
    </clues>
- user: "Answer: {{ answer }}\nRiddle: {{ riddle }}"
- assistant: <clues>
