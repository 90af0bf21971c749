"""`pombo demo`."""

import sys

lazy from pombo_cli import terminal
lazy from pombo_core.settings_file import parse_settings
lazy from pombo_local import demo, log, seed_data
lazy from pombo_local.lifecycle import handle_stop_signals, require_local_extra
lazy from pombo_local.receiver import run_receiver
lazy from pombo_local.stack import LOCAL_DEFAULTS, run_stack


def run_demo() -> None:
    """Run a short demonstration of Pombo on this machine."""
    require_local_extra()
    with handle_stop_signals():
        terminal.print_stdout("Starting Pombo on an AWS emulator, and a receiver for it to call.")
        log_printer = log.LogPrinter(show_attempts=False)
        with (
            run_receiver() as receiver,
            run_stack(parse_settings(LOCAL_DEFAULTS | demo.SETTINGS), 0, log_printer) as stack,
        ):
            connection_info = seed_data.seed_workspace(stack, "demo", "Demo")
            with stack.create_client(connection_info.workspace) as client:
                demo.run_demo_steps(client, receiver)
            terminal.print_stdout()
            if not (sys.stdin and sys.stdin.isatty()):
                terminal.print_stdout("In a terminal, the demo keeps running and prints a link to the console.")
                terminal.print_stdout("To try Pombo with your own code, run `pombo dev`.")
                return
            terminal.print_stdout("See these deliveries in the console, as your customer would:")
            terminal.print_stdout()
            terminal.print_stdout("  ", connection_info.console_url)
            terminal.print_stdout()
            terminal.print_stdout("Ctrl-C stops the demo. To try Pombo with your own code, run `pombo dev`.")
            log_printer.show_attempts = True
            stack.monitor_processes()
