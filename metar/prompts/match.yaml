# For a table with `checker: match`.
- user: |
    {{ question }}

    End your reply with your answer alone, between <answer> and </answer>.
