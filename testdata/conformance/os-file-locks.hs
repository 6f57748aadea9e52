-- The runtime's lock table allows many readers of a file or one writer, whatever name it goes by.
import Control.Exception
import Control.Monad
import System.IO
import System.IO.Error
import System.Posix

probe :: String -> FilePath -> IO ()
probe situation path = do
  answers <- forM [ReadMode, AppendMode, ReadWriteMode] $ \mode ->
    ("open" <$ withFile path mode (const (pure ()))) `catch` \e ->
      if isAlreadyInUseError e then pure "locked" else throwIO e
  putStrLn (situation ++ ": " ++ unwords answers)

main :: IO ()
main = do
  mapM_ (`writeFile` "text") ["file", "other"]
  createLink "file" "link"
  probe "closed" "file"
  [first, second] <- replicateM 2 (openFile "file" ReadMode)
  probe "two readers" "file"
  hClose first
  probe "one reader" "file"
  hClose second >> hClose second
  probe "closed again" "file"
  withFile "file" AppendMode $ \_ -> do
    probe "writer" "file"
    probe "writer, by another name" "link"
    probe "writer, another file" "other"
  withFile "/dev/null" WriteMode $ \_ -> probe "device" "/dev/null"

  let names = map show [1 .. 200 :: Int]
  handles <- mapM (`openFile` WriteMode) names
  mapM_ hClose (take 100 handles)
  mapM_ (\name -> probe ("file " ++ name) name) ["1", "100", "101", "200"]
  mapM_ hClose handles
