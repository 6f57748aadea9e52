-- Eras, and what RtsFlags says of the options that came with them.
import GHC.Profiling.Eras
import GHC.RTS.Flags

main :: IO ()
main = do
  getUserEra >>= print
  setUserEra 3 >> incrementUserEra 2 >>= print >> getUserEra >>= print
  flags <- getRTSFlags
  print (hpcFlags flags, startTimeProfileAtStartup (profilingFlags flags))
