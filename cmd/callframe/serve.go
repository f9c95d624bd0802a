package main

import (
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/callframe-abi/callframe/internal/web"
)

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the playground to a browser",
		Long: `Serve runs the playground: type C and see where it goes on each target, or step
through a stack-machine program. It never compiles or runs native code, and
reads no file. Ctrl-C stops it.`,
		Example: `  callframe serve
  callframe serve --addr 127.0.0.1:0
  callframe serve --addr :8417 --host lectern.local`,
		Args: cobra.NoArgs,
	}
	addr := cmd.Flags().String("addr", "127.0.0.1:8417", "listen on `HOST:PORT`")
	hosts := cmd.Flags().StringArray("host", nil, "answer to `NAME` as well as to localhost")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		host, _, err := net.SplitHostPort(*addr)
		if err != nil {
			return usagef("--addr needs HOST:PORT, such as 127.0.0.1:8417")
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", *addr)
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "The playground is at http://%s/\n", listener.Addr())
		return web.Serve(ctx, listener, append(*hosts, host))
	}
	return cmd
}
