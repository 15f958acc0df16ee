# The metaphor check. Each line of the reply is one clue.
- user: |
    Split the riddle below into its clues, and say of each whether it is figurative.
    A clue is literal if it is true of the answer word for word, even when the answer speaks as "I".
    It is figurative if it is true only when one thing is taken to stand for another.

    Write one line for each clue, between <clues> and </clues>. Copy the clue's own words. For a
    figurative one, add the image and then what it stands for. This is the form, for "candle":
    <clues>
    I am a pale soldier | figurative | soldier | the upright stick of wax
    I am lit with a match | literal
    my tears become my boots | figurative | tears | drips of wax
    </clues>

    The answer: {{ answer }}

    The riddle:
    {{ riddle }}
