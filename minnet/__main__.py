from minnet.cli import main

main(prog_name="minnet")
