"""The marked list, against python-chess."""

import json
import random
import re
from urllib.request import Request, urlopen

import chess
from countersign import Client
from nacl.signing import SigningKey


def captures(board, square):
    """The legal moves after which the piece on `square` is gone."""
    for move in board.generate_legal_captures():
        victim = chess.square(chess.square_file(move.to_square), chess.square_rank(move.from_square))
        if (victim if board.is_en_passant(move) else move.to_square) == square:
            yield move


def after(board, move):
    board = board.copy(stack=False)
    board.push(move)
    return board


def marked(board, move):
    played = after(board, move)
    answered = [any(captures(after(played, reply), reply.to_square)) for reply in captures(played, move.to_square)]
    victim = chess.PAWN if board.is_en_passant(move) else board.piece_type_at(move.to_square)
    mark = "●" if not answered else "◐" if all(answered) else "○"
    return f"{mark} {board.san(move)}" + (f"({chess.piece_symbol(victim)})" if victim else "")


def test_marks_agree_in_random_games(url):
    client, key, seen = Client(url), bytes(SigningKey.generate().verify_key).hex(), ""
    contracts = {"white": {"founder": key}, "black": {"founder": key}}
    for seed in range(8):
        board, choose = chess.Board(), random.Random(seed).choice
        while board.ply() < 150 and not board.is_game_over():
            moves = list(board.legal_moves)
            if board.ply() % 5 == 0 or board.has_legal_en_passant() or any(move.promotion for move in moves):
                log = client.create(
                    {"nonce": "n", "contracts": contracts, "game": {"kind": "chess", "fen": board.fen()}}
                )
                call = {"place": {"log": log}, "keys": [key], "name": "get_board"}
                with urlopen(Request(f"{url}/v1/board", json.dumps(call).encode())) as response:
                    listed = re.findall(r"\d+\. (.*)", json.load(response)["answer"]["markedMoves"])
                assert sorted(listed) == sorted(marked(board, move) for move in moves), board.fen()
                seen += " ".join(listed)
            pawns = [move for move in moves if board.piece_type_at(move.from_square) == chess.PAWN]
            board.push(choose(moves + pawns * 4))
    assert all(sign in seen for sign in "●◐○=(")
